#include "core/amplitude/detail/dalitz.hpp"
#include "core/amplitude/host/driver.hpp"

namespace granary::amplitude {
namespace {

constexpr int first_shape = 4;

std::shared_ptr<Source const> decays(Index events, bool resonant) {
  auto const generate = [resonant](runtime::Share share, EventBuffer const& buffer) {
    detail::generate_decays(buffer.device, share, resonant, buffer.p4);
  };
  return std::make_shared<Source>(Source{events, 3, false, generate});
}

Amplitude resonance(std::string const& name, int which) {
  auto const argument = [](Value value) { return Argument{.value = value}; };
  int const mass = first_shape + 2 * which;
  return {"all",
          name,
          {{"BreitWigner", {argument({0, mass}), argument({0, mass + 1}), argument({1}), argument({2.0 + which})}}},
          2 * which};
}

}  // namespace

DalitzBenchmark::DalitzBenchmark(Index simulated_events)
    : model{{{"R12_re", 1},
             {"R12_im", 0},
             {"R13_re", 1},
             {"R13_im", 0, true},
             {"M12", 0.97},
             {"G12", 0.25},
             {"M13", 1.53},
             {"G13", 0.12}},
            {{"dalitz", {"p1", "p2", "p3"}, {resonance("R12", 0), resonance("R13", 1)}}}} {
  auto const flat = decays(simulated_events, false);
  sources = {{decays(simulated_events / 10, true), nullptr, flat, flat}};
}

runtime::Check DalitzBenchmark::check(minimize::Result const& result) {
  detail::Resonances const truth;
  runtime::Check worst{0, 6};  // the errors leave out the simulation's own noise, which adds about a fifth
  int parameter = first_shape;
  for (double const value : {truth.m12, truth.g12, truth.m13, truth.g13}) {
    worst = worse(worst, {std::abs(result.values[parameter] - value) / result.errors[parameter], worst.tolerance});
    ++parameter;
  }
  return worst;
}

}  // namespace granary::amplitude
