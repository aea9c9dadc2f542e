#include "core/wilson/host/driver.hpp"

#include "core/runtime/device/timing.hpp"
#include "core/wilson/detail/dslash.hpp"
#include "core/wilson/detail/quarks.hpp"
#include "core/wilson/detail/repack.hpp"
#include "core/wilson/detail/solver.hpp"

namespace granary::wilson {

using namespace runtime;

struct Driver::State {
  Context context;
  Domain domain;
  Vector<Complex> links = {};
  std::optional<Gauge> gauge = {};
};

namespace {

/// As Chroma counts them, for each site of one parity.
constexpr double dslash_flops = 1320, schur_flops = 2 * dslash_flops + 72;
constexpr double bicgstab_flops = 2 * schur_flops + 960, cg_flops = 2 * schur_flops + 240;

/// The links, two spinors, a source while it is smeared, two densities, and the faces of them all.
double plain_bytes(Sites const& sites) {
  constexpr double numbers = link_width + 2 * spinor_width + 2 * 9 + 1;
  return numbers * sizeof(Complex) * static_cast<double>(sites.count + 2 * sites.surface());
}

std::string lattice_text(Partition const& partition) {
  return size_text(partition.extents());
}

/// Throws TooLarge if more sides are asked for than fit.
int choose_sides(Driver::State const& state, std::optional<int> asked, std::function<double(int)> const& bytes) {
  auto const& context = state.context;
  double const plain = plain_bytes(state.domain.sites);
  double const free = context.budget.shared ? context.budget.host : context.budget.device;
  int const sides = asked.value_or(sides_within(-context.ranks.max(plain - free), bytes));
  context.ranks.together([&] {
    context.budget.require("wilson with " + std::to_string(sides) + " right-hand sides at once",
                           {.device = plain + bytes(sides)});
  });
  return sides;
}

template <class T>
Measurement time_hopping(Driver::State const& state, Task const& task, std::optional<int> asked, bool with_cost) {
  Region const region("granary::wilson::time_dslash");
  Context const& context = state.context;
  Domain const& domain = state.domain;
  Hops const hops = hops_of(task.action);
  int const count = choose_sides(state, asked, [&](int n) { return dslash_bytes<T>(domain.sites, n, 2); });
  Sides const sides = Sides::first(count);
  Dslash<T> dslash(*state.gauge, hops, count, task.inverter.compress);
  Field<T> const in(domain, "in", count), out(domain, "out", count);
  auto const given = domain.field("given", spinor_width), found = domain.field("found", spinor_width);
  sides.each([&](int side) {
    draw_odd_spinor(domain, given.data(), side);
    pack_spinor<T>(domain, in, side, given.data(), odd);
  });
  Hop<T> const hop{out, even, in};
  dslash.tune(context, sides, hop);

  auto rate = begin_measurement(asked == 1 ? "wilson.dslash" : "wilson.dslash_multi", "GFLOP/s",
                                lattice_text(domain.partition) + (asked == 1 ? "" : 'x' + std::to_string(count)),
                                precision_of<T>);
  rate.shape = dslash.shape_name();
  Index const calls = calls_per_sample(domain.exec, context, [&] { dslash.apply(sides, hop); });
  Kokkos::deep_copy(domain.exec, DeviceSpan<T>(out.data, count * out.layer_size), std::numeric_limits<T>::quiet_NaN());
  auto seconds = sample_calls(domain.exec, context, 7, calls, [&] { dslash.apply(sides, hop); });

  Verifier verifier(*state.gauge, hops);
  Check check{0, 64 * std::numeric_limits<T>::epsilon()};
  Kokkos::deep_copy(domain.exec, found, Complex());
  sides.each([&](int side) {
    draw_odd_spinor(domain, given.data(), side);
    unpack_spinor<T>(domain, found.data(), even, out, side);
    check = worse(check, {verifier.hopping_error(found.data(), given.data()), check.tolerance});
  });
  double const half = domain.partition.volume() / 2;
  double const outputs = half * static_cast<double>(calls) * count;
  double const link_bytes = 2.0 * directions * dslash.reals() * sizeof(T), spinor_bytes = spinor_reals * sizeof(T);
  finish_measurement(
      rate, std::move(seconds),
      {outputs * dslash_flops / 1e9, outputs * (link_bytes / count + 2 * spinor_bytes), outputs * dslash_flops}, check);
  // Rebuilding the third row of a link takes 42 flops.
  if (with_cost)
    rate.cost = {.job = "200 applications of the hopping term",
                 .counted = "sites",
                 .job_seconds = 200 * rate.median_seconds() / static_cast<double>(calls),
                 .input_bytes = half * (link_bytes + spinor_bytes),
                 .output_bytes = half * spinor_bytes,
                 .real_bytes = rate.bytes,
                 .real_flops = outputs * (dslash_flops + (dslash.reals() == 12 ? 2 * directions * 42 : 0))};
  return rate;
}

/// The columns of one source, from the solver to the answer.
class Columns {
 public:
  Columns(Driver::State const& state, Task const& task, Request const& request)
      : domain_(state.domain),
        task_(task),
        source_(make_source(*state.gauge, task.source)),
        b_(domain_.field("b", spinor_width)),
        x_(domain_.field("x", spinor_width)),
        verifier_(*state.gauge, hops_of(task.action)),
        pion_(domain_) {
    if (request.wants_values) result.values.resize(Index{2} * most_sides * spinor_width * domain_.sites.count);
  }

  void load(Solver& solver, int first, int sides) {
    for (int side = 0; side < sides; ++side) {
      source_column(domain_, b_.data(), source_.data(), first + side);
      solver.load(side, b_.data());
    }
  }

  void take(Solver& solver, std::vector<Solved> const& batch) {
    for (int side = 0; side < std::ssize(batch); ++side) {
      auto const column = static_cast<int>(result.solves.size());
      source_column(domain_, b_.data(), source_.data(), column);
      solver.store(side, x_.data());
      Check const own =
          verifier_.judge(result.solves.emplace_back(batch[side]), task_.inverter.tolerance, x_.data(), b_.data());
      check = column == 0 ? own : worse(check, own);
      pion_.add(x_.data(), spinor_width);
      if (!result.values.empty()) keep_values(column);
    }
  }

  void finish() {
    result.pion_correlator = pion_.slices();
    Correlator source(domain_);
    source.add(source_.data(), 9);
    result.source_correlator = source.slices();
    for (double& slice : result.source_correlator) slice *= 4;  // spins
  }

  Propagator result;
  Check check;

 private:
  void keep_values(int column) {
    auto const x = to_host(domain_.exec, x_);
    for (Index k = 0; k < std::ssize(x); ++k) {
      Index const at = 2 * (((k / 3 * 4 + column / 3) * 3 + k % 3) * 3 + column % 3);
      result.values[at] = x[k].real();
      result.values[at + 1] = x[k].imag();
    }
  }

  Domain const& domain_;
  Task const& task_;
  Vector<Complex> source_, b_, x_;
  Verifier verifier_;
  Correlator pion_;
};

}  // namespace

void require_memory(Context const& context, Partition const& partition, Index host_reals) {
  Sites const sites = partition.sites(context.ranks.rank());
  double const solver = larger(solver_bytes(sites, {}, 1), solver_bytes(sites, {.mixed = true}, 1));
  context.budget.require("wilson on a " + lattice_text(partition) + " lattice",
                         {plain_bytes(sites) + solver, static_cast<double>(host_reals * sites.count) * sizeof(double)});
}

Driver::Driver(Context const& context, Partition const& partition, std::vector<double> links, Start const& start)
    : state_(new State{context, {Exec(), context.ranks, partition, context.direct_mpi}}) {
  Domain const& domain = state_->domain;
  context.ranks.together([&] {
    state_->links = domain.field("gauge", link_width);
    if (links.empty()) return draw_links(domain, state_->links.data(), start.roughness, start.seed);
    upload<double>(domain.exec, links, reinterpret_cast<double*>(state_->links.data()));
  });
  state_->gauge.emplace(domain, state_->links.data());
}

Driver::~Driver() = default;

Observables Driver::observe() const {
  return state_->gauge->observe();
}

Measurement Driver::time_dslash(Task const& task, std::optional<int> sides, bool with_cost) const {
  return (task.inverter.mixed ? time_hopping<float> : time_hopping<double>)(*state_, task, sides, with_cost);
}

Propagator Driver::propagate(Task const& task, Request const& request, std::vector<Measurement>& rates) const {
  Region const region("granary::wilson::propagate");
  Context const& context = state_->context;
  Domain const& domain = state_->domain;
  Inverter const& inverter = task.inverter;
  int const sides =
      smaller(request.columns,
              choose_sides(*state_, request.sides, [&](int n) { return solver_bytes(domain.sites, inverter, n); }));
  Columns columns(*state_, task, request);
  auto const solver = make_solver(context, *state_->gauge, hops_of(task.action), inverter, sides);
  auto rate = begin_measurement(inverter.mixed ? "wilson.solve_mixed" : "wilson.solve", "GFLOP/s",
                                lattice_text(domain.partition) + (sides == 1 ? "" : 'x' + std::to_string(sides)),
                                inverter.mixed ? Precision::f32 : Precision::f64);
  rate.shape = solver->shape_name();
  SteppedSamples samples;
  double iterations = 0;  // of a sample

  for (int first = 0; first < request.columns; first += sides) {
    int const count = smaller(sides, request.columns - first);
    std::vector<Solved> batch;
    auto const iterate = [&](Index most) {
      batch = solver->solve(count, most, [&](double done) {
        context.progress("solving " + task.name, (first + done * count) / request.columns);
      });
    };
    auto const solve = [&] {
      columns.result.seconds += seconds_for(domain.exec, context.ranks, [&] { iterate(inverter.max_iterations); });
      Index longest = 0;
      for (auto const& solved : batch) longest = larger(longest, solved.iterations);
      return longest;
    };
    auto const keep = [&] { columns.take(*solver, batch); };
    columns.load(*solver, first, count);
    if (first == 0 && request.timed) {
      samples = sample_steps(
          domain.exec, context, [] {}, solve, keep, iterate);
      for (auto const& solved : batch) iterations += static_cast<double>(solved.iterations);
    } else {
      solve();
      keep();
    }
  }
  columns.finish();
  columns.result.sides = sides;
  if (request.timed) {
    double const flops =
        iterations * domain.partition.volume() / 2 * (inverter.method == Method::cg ? cg_flops : bicgstab_flops);
    finish_measurement(rate, std::move(samples.seconds), {flops / 1e9, 0, flops}, columns.check);
    rates.push_back(rate);
  }
  return std::move(columns.result);
}

}  // namespace granary::wilson
