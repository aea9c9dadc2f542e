#include "tests/core/wilson/wilson_support.hpp"

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numbers>
#include <numeric>
#include <random>

#include "core/wilson/host/partition.hpp"

namespace granary::test {
namespace {

using wilson::Coordinates;
using wilson::volume_of;

constexpr Number i(0, 1);
constexpr Number minus_i(0, -1);
constexpr Number gammas[4][4][4] = {{{0, 0, 0, i}, {0, 0, i, 0}, {0, minus_i, 0, 0}, {minus_i, 0, 0, 0}},
                                    {{0, 0, 0, -1}, {0, 0, 1, 0}, {0, 1, 0, 0}, {-1, 0, 0, 0}},
                                    {{0, 0, i, 0}, {0, 0, 0, minus_i}, {minus_i, 0, 0, 0}, {0, i, 0, 0}},
                                    {{0, 0, 1, 0}, {0, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, 0}}};

Index beside(Coordinates const& extents, Index site, int mu, int step) {
  Coordinates x = coordinates_of(extents, site);
  x[mu] = (x[mu] + step + extents[mu]) % extents[mu];
  return x[0] + extents[0] * (x[1] + extents[1] * (x[2] + extents[2] * x[3]));
}

}  // namespace

Coordinates coordinates_of(Coordinates const& extents, Index site) {
  Coordinates x{};
  for (int mu = 0; mu < 4; site /= extents[mu++]) x[mu] = site % extents[mu];
  return x;
}

Numbers random_numbers(Index count, unsigned seed) {
  std::mt19937 engine(seed);
  std::uniform_real_distribution<double> part(-0.5, 0.5);
  Numbers values(count);
  for (Number& z : values) z = {part(engine), part(engine)};
  return values;
}

Numbers random_su3(Index count, unsigned seed) {
  Numbers matrices = random_numbers(9 * count, seed);
  for (Number* u = matrices.data(); u != matrices.data() + matrices.size(); u += 9) {
    auto const normalize = [](Number* row) {
      double const length = std::sqrt(std::norm(row[0]) + std::norm(row[1]) + std::norm(row[2]));
      for (int k = 0; k < 3; ++k) row[k] /= length;
    };
    auto const cross = [](Number* to, Number const* a, Number const* b) {
      for (int k = 0; k < 3; ++k) to[k] = std::conj(a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3]);
    };
    normalize(u);
    cross(u + 3, u + 6, u);
    normalize(u + 3);
    cross(u + 6, u, u + 3);
  }
  return matrices;
}

Numbers phase_links(Coordinates const& extents, std::array<double, 4> const& phases) {
  Numbers links(36 * volume_of(extents));
  for (Index k = 0; k < std::ssize(links); ++k)
    if (k % 9 % 4 == 0)
      links[k] = std::polar(1.0, std::numbers::pi * phases[k / 9 % 4] / static_cast<double>(extents[k / 9 % 4]));
  return links;
}

Numbers plain_wilson(Coordinates const& extents, Numbers const& links, wilson::Action const& action, Numbers const& psi,
                     bool adjoint) {
  Numbers out(psi.size());
  for (Index site = 0; site < volume_of(extents); ++site) {
    for (int k = 0; k < 12; ++k) out[12 * site + k] = (action.mass + 1 + 3 * action.anisotropy) * psi[12 * site + k];
    for (int mu = 0; mu < 4; ++mu)
      for (int const step : {1, -1}) {
        Index const there = beside(extents, site, mu, step);
        Index const owner = step > 0 ? site : there;
        double const factor = (mu == action.time ? 1 : action.anisotropy) *
                              (coordinates_of(extents, owner)[mu] == extents[mu] - 1 ? action.boundary[mu] : 1);
        Number const* const u = &links[36 * owner + 9 * mu];
        for (int to = 0; to < 12; ++to)
          for (int from = 0; from < 12; ++from) {
            Number const spin =
                (to / 3 == from / 3 ? 1.0 : 0.0) + (adjoint ? 1.0 : -1.0) * step * gammas[mu][to / 3][from / 3];
            Number const colour = step > 0 ? u[to % 3 * 3 + from % 3] : std::conj(u[from % 3 * 3 + to % 3]);
            out[12 * site + to] -= factor / 2 * spin * colour * psi[12 * there + from];
          }
      }
  }
  return out;
}

Numbers gamma_five(Numbers psi) {
  for (std::size_t k = 0; k < psi.size(); ++k) psi[k] *= k % 12 < 6 ? 1 : -1;
  return psi;
}

Numbers rotated(Numbers const& rotation, Numbers const& psi) {
  Numbers out(psi.size());
  for (std::size_t k = 0; k < psi.size(); ++k)
    for (std::size_t c = 0; c < 3; ++c) out[k] += rotation[k / 12 * 9 + k % 3 * 3 + c] * psi[k - k % 3 + c];
  return out;
}

Numbers gauge_transformed(Coordinates const& extents, Numbers const& links, Numbers const& rotation) {
  Numbers out(links.size());
  for (Index k = 0; k < std::ssize(links); ++k) {
    Number const* const here = &rotation[k / 36 * 9];
    Number const* const there = &rotation[9 * beside(extents, k / 36, static_cast<int>(k / 9 % 4), 1)];
    for (int e = 0; e < 9; ++e)
      out[k] += here[k % 9 / 3 * 3 + e / 3] * links[k - k % 9 + e] * std::conj(there[k % 3 * 3 + e % 3]);
  }
  return out;
}

Number inner(Numbers const& a, Numbers const& b) {
  Number sum;
  for (std::size_t k = 0; k < a.size(); ++k) sum += std::conj(a[k]) * b[k];
  return sum;
}

double distance(Numbers const& a, Numbers const& b) {
  double largest = 0;
  for (std::size_t k = 0; k < a.size() && a.size() == b.size(); ++k) {
    double const difference = std::abs(a[k] - b[k]);
    largest = std::isnan(difference) ? HUGE_VAL : std::max(largest, difference);
  }
  return a.size() == b.size() ? largest : HUGE_VAL;
}

std::optional<PhaseCase> phase_case() {
  char const* const named = std::getenv("GRANARY_REFERENCE_DATA");
  std::ifstream file(std::filesystem::path(named != nullptr ? named : GRANARY_SOURCE_DIR "/../shared/data") /
                     "wilson/expected.json");
  if (!file) return std::nullopt;
  auto const field = nlohmann::json::parse(file).at("unit_gauge");
  for (auto const& one : field.at("cases"))
    if (one.contains("phases_by_pi")) {
      auto const phases = one["phases_by_pi"].get<std::array<double, 3>>();
      return PhaseCase{field.at("dims").get<Coordinates>(),
                       {phases[0], phases[1], phases[2], 0},
                       {1 / (2 * one.at("kappa").get<double>()) - 4, one.at("boundary").get<std::array<int, 4>>()},
                       one.at("pion_correlator").get<std::vector<double>>()};
    }
  throw std::runtime_error("expected.json has no case with phases_by_pi");
}

std::vector<double> free_correlator(PhaseCase const& field) {
  // S(p) = (m(p) - i gamma . sin p) / (m(p)^2 + sin^2 p), whose five parts are orthogonal under the trace.
  Coordinates const& extents = field.extents;
  Index const space = volume_of(extents) / extents[3];
  auto phases = field.phases;
  phases[3] += field.action.boundary[3] < 0 ? 1 : 0;
  std::vector<double> correlator(extents[3]);
  for (Index t = 0; t < extents[3]; ++t)
    for (Index momentum = 0; momentum < space; ++momentum) {
      std::array<Number, 5> parts{};
      for (Index n = 0; n < extents[3]; ++n) {
        Coordinates const k = coordinates_of(extents, momentum + n * space);
        std::array<double, 5> terms{0, 0, 0, 0, field.action.mass};
        double p = 0;
        for (int mu = 0; mu < 4; ++mu) {
          p = std::numbers::pi * (2 * static_cast<double>(k[mu]) + phases[mu]) / static_cast<double>(extents[mu]);
          terms[mu] = std::sin(p);
          terms[4] += 1 - std::cos(p);
        }
        double const square = std::inner_product(terms.begin(), terms.end(), terms.begin(), 0.0);
        for (int part = 0; part < 5; ++part)
          parts[part] +=
              terms[part] / square * std::polar(1 / static_cast<double>(extents[3]), p * static_cast<double>(t));
      }
      for (Number const part : parts) correlator[t] += 12 * std::norm(part) / static_cast<double>(space);
    }
  return correlator;
}

}  // namespace granary::test
