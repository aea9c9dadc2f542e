#include "core/wilson/host/driver.hpp"

#include "core/runtime/device/timing.hpp"
#include "core/wilson/detail/contraction.hpp"
#include "core/wilson/detail/dslash.hpp"
#include "core/wilson/detail/link_smearing.hpp"
#include "core/wilson/detail/propagator.hpp"
#include "core/wilson/detail/repack.hpp"
#include "core/wilson/detail/starts.hpp"

namespace granary::wilson {

using namespace runtime;

struct Driver::State {
  Context context;
  Domain domain;
  double held_bytes;  ///< of the device, beside the solver
  bool quarks_on_device;
  mutable std::optional<GaugeFields> fields = {};

  [[nodiscard]] Gauge const& gauge(LinkRecipe const& recipe) const { return fields->of(context, recipe); }
  [[nodiscard]] std::shared_ptr<QuarkField> new_quark_field() const {
    return make_quark_field(domain, quarks_on_device);
  }
  [[nodiscard]] Vector<Complex> source(Source const& source) const {
    return make_source(context, gauge(source.smearing.links), source);
  }
  /// The request must have a `rhs_count`.
  [[nodiscard]] PropagatorSolver solver(Task const& task, Request const& request) const {
    Region const region("granary::wilson::prepare_solver");
    auto const made = request.source ? Vector<Complex>() : source(task.source);
    return {context, gauge(task.links), task, request, made, request.field ? new_quark_field() : nullptr};
  }
};

namespace {

/// As Chroma counts them, for each site of one parity.
constexpr double dslash_flops = 1320, schur_flops = 2 * dslash_flops + 72;
constexpr double bicgstab_flops = 2 * schur_flops + 960, cg_flops = 2 * schur_flops + 240;
/// What the clover term and its inverse add to the Schur complement.
constexpr double clover_flops = 2 * 552;

/// The links, two spinors, a source while it is smeared, three densities, and the faces of them all. Also what `needs`
/// adds to those, but for its quark fields.
double plain_bytes(Sites const& sites, Needs const& needs) {
  double numbers = link_width + 2 * spinor_width + 2 * 9 + 1.5;
  if (needs.changed_links) numbers += GaugeFields::most_kept * link_width;
  // The faces of two propagators, on their way out and in.
  double const faces = needs.currents ? 4.0 * quark_width * static_cast<double>(sites.surface()) : 0;
  return (numbers * static_cast<double>(sites.count + 2 * sites.surface()) + faces) * sizeof(Complex) +
         (needs.clover          ? clover_bytes(sites)
          : needs.changed_links ? surrounded_bytes(sites)
                                : 0);
}

double least_solver_bytes(Sites const& sites) {
  return larger(solver_bytes(sites, {}, 1), solver_bytes(sites, {.mixed = true}, 1));
}

double quark_bytes(Sites const& sites, Needs const& needs) {
  return static_cast<double>(needs.quark_fields * quark_width * sites.count) * sizeof(Complex);
}

/// Whether the quark fields leave a GPU room for a solver with a few right-hand sides.
bool quarks_fit_device(Context const& context, Sites const& sites, Needs const& needs) {
  return context.budget.shared ||
         plain_bytes(sites, needs) + quark_bytes(sites, needs) + 3 * least_solver_bytes(sites) < context.budget.device;
}

std::string lattice_text(Partition const& partition) {
  return size_text(partition.extents());
}

/// Throws TooLarge if more right-hand sides are asked for than fit.
int choose_rhs_count(Driver::State const& state, std::optional<int> asked, std::function<double(int)> const& bytes) {
  auto const& context = state.context;
  double const plain = state.held_bytes;
  double const free = context.budget.shared ? context.budget.host : context.budget.device;
  int const rhs_count = asked.value_or(rhs_count_within(-context.ranks.max(plain - free), bytes));
  context.ranks.together([&] {
    context.budget.require("wilson with " + std::to_string(rhs_count) + " right-hand sides at once",
                           {.device = plain + bytes(rhs_count)});
  });
  return rhs_count;
}

template <class T>
Measurement time_hopping(Driver::State const& state, Task const& task, std::optional<int> asked, bool with_cost) {
  Region const region("granary::wilson::time_dslash");
  Context const& context = state.context;
  Domain const& domain = state.domain;
  Hops hops = hops_of(task.action);
  std::fill_n(hops.clover, planes, 0.0);
  Gauge const& gauge = state.fields->given();
  int const count = choose_rhs_count(state, asked, [&](int n) { return dslash_bytes<T>(domain.sites, n, 2); });
  RhsSet const batch = RhsSet::first(count);
  Dslash<T> dslash(gauge, hops, count, task.inverter.compress);
  Field<T> const in(domain, "in", count);
  Field<T> const out(domain, "out", count);
  auto const given = domain.field("given", spinor_width);
  auto const found = domain.field("found", spinor_width);
  batch.each([&](int rhs) {
    draw_odd_spinor(domain, given.data(), rhs);
    pack_spinor<T>(domain, in, rhs, given.data(), odd);
  });
  Hop<T> const hop{out, even, in};
  dslash.tune(context, batch, hop);

  auto rate = begin_measurement(asked == 1 ? "wilson.dslash" : "wilson.dslash_multi", "GFLOP/s",
                                lattice_text(domain.partition) + (asked == 1 ? "" : 'x' + std::to_string(count)),
                                precision_of<T>);
  rate.shape = dslash.shape_name();
  // A single call is too short to be timed while the device still loads the kernel.
  if (context.times_only_the_solve()) dslash.apply(batch, hop);
  Index const calls = calls_per_sample(domain.exec, context, [&] { dslash.apply(batch, hop); });
  Kokkos::deep_copy(domain.exec, DeviceSpan<T>(out.data, count * out.layer_size), std::numeric_limits<T>::quiet_NaN());
  auto samples = sample_calls(domain.exec, context, 7, calls, [&] { dslash.apply(batch, hop); });

  Verifier verifier(gauge, hops);
  Check check{0, 64 * std::numeric_limits<T>::epsilon()};
  Kokkos::deep_copy(domain.exec, found, Complex());
  batch.each([&](int rhs) {
    draw_odd_spinor(domain, given.data(), rhs);
    unpack_spinor<T>(domain, found.data(), even, out, rhs);
    check = worse(check, {verifier.hopping_error(found.data(), given.data()), check.tolerance});
  });
  double const half = domain.partition.volume() / 2;
  double const outputs = half * static_cast<double>(calls) * count;
  double const link_bytes = 2.0 * directions * dslash.reals() * sizeof(T);
  double const spinor_bytes = spinor_reals * sizeof(T);
  finish_measurement(
      rate, std::move(samples),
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

template <class T>
Measurement time_schur(Driver::State const& state, Task const& task) {
  Region const region("granary::wilson::time_clover");
  Context const& context = state.context;
  Domain const& domain = state.domain;
  Gauge const& gauge = state.gauge(task.links);
  Hops const hops = hops_of(task.action);
  RhsSet const one = RhsSet::first(1);
  Dslash<T> dslash(gauge, hops, 1, task.inverter.compress);
  Clover<T> const clover(gauge, hops, true);
  Field<T> const in(domain, "in", 1);
  Field<T> const between(domain, "between", 1);
  Field<T> const out(domain, "out", 1);
  auto const x = domain.field("given", spinor_width);
  draw_odd_spinor(domain, x.data(), 0);
  pack_spinor<T>(domain, in, 0, x.data(), odd);
  Schur<T> const schur{&dslash, clover.blocks(), hops.diagonal, between};
  dslash.tune(context, one, {between, even, in, 1, {}, 0, false, schur.blocks, true});

  auto rate = begin_measurement("wilson.clover", "GFLOP/s", lattice_text(domain.partition), precision_of<T>);
  rate.shape = dslash.shape_name();
  auto const apply = [&] { schur.apply(one, out, in); };
  if (context.times_only_the_solve()) apply();
  Index const calls = calls_per_sample(domain.exec, context, apply);
  Kokkos::deep_copy(domain.exec, DeviceSpan<T>(out.data, out.layer_size), std::numeric_limits<T>::quiet_NaN());
  auto samples = sample_calls(domain.exec, context, 7, calls, apply);

  // With A_ee^-1 D_eo in / 2 on the even sites, M gives 0 there and `out` on the odd ones. That tries both the clover
  // term and its inverse.
  convert<T, T>(domain, between, between, 0, 0.5 / hops.diagonal, false);
  unpack_spinor<T>(domain, x.data(), even, between, 0);
  auto const b = zeros<Complex>(domain.exec, "granary::wilson::found", x.size());
  unpack_spinor<T>(domain, b.data(), odd, out, 0);
  Check const check{Verifier(gauge, hops).compare(1, -0.5, x.data(), b.data()).error,
                    64 * std::numeric_limits<T>::epsilon()};
  // Each of the two hops reads eight links, two blocks and a spinor, and writes a spinor. The second reads one more.
  double const reals = 2 * (2 * directions * dslash.reals() + 2 * block_reals + 2 * spinor_reals) + spinor_reals;
  double const outputs = domain.partition.volume() / 2 * static_cast<double>(calls);
  double const flops = outputs * (schur_flops + clover_flops);
  finish_measurement(rate, std::move(samples), {flops / 1e9, outputs * reals * sizeof(T), flops}, check);
  return rate;
}

int solver_rhs_count(Driver::State const& state, Task const& task, std::optional<int> asked) {
  return choose_rhs_count(state, asked, [&](int n) { return solver_bytes(state.domain.sites, task.inverter, n); });
}

Measurement begin_solve_rate(Domain const& domain, Inverter const& inverter, int rhs_count) {
  return begin_measurement(inverter.mixed ? "wilson.solve_mixed" : "wilson.solve", "GFLOP/s",
                           lattice_text(domain.partition) + (rhs_count == 1 ? "" : 'x' + std::to_string(rhs_count)),
                           inverter.mixed ? Precision::f32 : Precision::f64);
}

/// `iterations` are added over the columns.
Work solve_work(Domain const& domain, Task const& task, Index iterations) {
  double const for_each_site = (task.inverter.method == Method::cg ? cg_flops : bicgstab_flops) +
                               (hops_of(task.action).has_clover() ? 2 * clover_flops : 0);
  double const flops = static_cast<double>(iterations) * domain.partition.volume() / 2 * for_each_site;
  return {flops / 1e9, 0, flops};
}

struct SampledSolve {
  Measurement rate;
  Index iterations;  ///< of the whole solve, of which a sample may be a part
};

SampledSolve sample_solve(Driver::State const& state, Task const& task, std::optional<int> asked) {
  Region const region("granary::wilson::time_solve");
  int const rhs_count = solver_rhs_count(state, task, asked);
  PropagatorSolver solver = state.solver(task, {rhs_count, false, false, "timing the solver"});
  SampledSolve sampled{begin_solve_rate(state.domain, task.inverter, rhs_count), 0};
  sampled.rate.shape = solver.shape_name();
  solver.load();
  auto const solve = [&] { return solver.iterate(task.inverter.max_iterations); };
  auto const keep = [&] {
    solver.keep();
    sampled.iterations = solver.latest_iterations();
  };
  auto const advance = [&](Index iterations) { solver.iterate(iterations); };
  auto const reset = [] {};  // every solve starts from zero
  auto samples = sample_steps(state.domain.exec, state.context, reset, solve, keep, advance);
  finish_measurement(sampled.rate, samples, solve_work(state.domain, task, solver.latest_iterations()), solver.check());
  return sampled;
}

}  // namespace

void require_memory(Context const& context, Partition const& partition, Needs const& needs) {
  Sites const sites = partition.sites(context.ranks.rank());
  Footprint need{plain_bytes(sites, needs) + least_solver_bytes(sites),
                 static_cast<double>(needs.host_reals * sites.count) * sizeof(double) + needs.other_host_bytes};
  (quarks_fit_device(context, sites, needs) ? need.device : need.host) += quark_bytes(sites, needs);
  context.budget.require("wilson on a " + lattice_text(partition) + " lattice", need);
}

Driver::Driver(Context const& context, Partition const& partition, Needs const& needs, Start const& start,
               SiteFeed const& feed) {
  Region const region("granary::wilson::load_links");
  Domain const domain{Exec(), context.ranks, partition, context.direct_mpi};
  bool const on_device = quarks_fit_device(context, domain.sites, needs);
  state_ = std::make_unique<State>(
      State{context, domain, plain_bytes(domain.sites, needs) + (on_device ? quark_bytes(domain.sites, needs) : 0),
            on_device});
  Vector<Complex> links;
  context.ranks.together([&] { links = domain.field("gauge", link_width); });
  if (feed) {
    feed([&](Index first, std::span<double const> numbers) {
      upload<double>(domain.exec, numbers, reinterpret_cast<double*>(links.data() + first * link_width));
    });
  } else {
    draw_links(domain, links.data(), start);
  }
  state_->fields.emplace(domain, links);
}

Driver::~Driver() = default;

Observables Driver::observe(LinkRecipe const& recipe) const {
  return state_->gauge(recipe).observe();
}

bool Driver::links_are_special() const {
  return state_->fields->given().special();
}

std::vector<double> Driver::measure_source(Source const& source) const {
  return source_correlator(state_->domain, state_->source(source).data());
}

std::shared_ptr<QuarkField const> Driver::source_field(Source const& source) const {
  Domain const& domain = state_->domain;
  auto const colours_only = state_->source(source);
  auto const field = state_->new_quark_field();
  auto const spinor = domain.field("b", spinor_width);
  for (int column = 0; column < source_columns; ++column) {
    source_column(domain, spinor.data(), colours_only.data(), column);
    put_column(domain, *field, spinor.data(), column);
  }
  field->correlator = quark_correlator(domain, *field, source.decay);
  return field;
}

Propagator Driver::propagate(Task const& task, Request request) const {
  Region const region("granary::wilson::propagate");
  Domain const& domain = state_->domain;
  request.rhs_count = solver_rhs_count(*state_, task, request.rhs_count);
  PropagatorSolver solver = state_->solver(task, request);
  auto rate = begin_solve_rate(domain, task.inverter, *request.rhs_count);
  rate.shape = solver.shape_name();
  double seconds = 0;
  Index iterations = 0;
  EnergyMeter const meter(state_->context);
  while (solver.kept_columns() < source_columns && !solver.hopeless()) {
    solver.load();
    seconds += seconds_for(domain.exec, domain.ranks, [&] { solver.iterate(task.inverter.max_iterations); });
    iterations += solver.latest_iterations();
    solver.keep();
  }
  TimedSamples const samples{{seconds}, watts_of_ranks(state_->context, meter.watts())};
  finish_measurement(rate, samples, solve_work(domain, task, iterations), solver.check());
  Propagator propagator = solver.finish();
  propagator.seconds = seconds;
  propagator.rate = std::move(rate);
  return propagator;
}

std::shared_ptr<QuarkField const> Driver::smear(QuarkField const& field, Smearing const& smearing, int decay) const {
  Region const region("granary::wilson::smear_sink");
  Gauge const& gauge = state_->gauge(smearing.links);
  auto const smeared = state_->new_quark_field();
  smear_sink(state_->context, gauge, *smeared, field, smearing);
  smeared->correlator = quark_correlator(state_->domain, *smeared, decay);
  return smeared;
}

Spectrum Driver::spectrum(QuarkField const& first, QuarkField const& second, Source const& source,
                          LinkRecipe const& links, SpectrumRequest const& request) const {
  Region const region("granary::wilson::spectrum");
  return contract(state_->context, state_->gauge(request.currents ? links : LinkRecipe()), first, second, source,
                  request);
}

std::shared_ptr<QuarkField const> Driver::load(SiteFeed const& feed, int decay) const {
  auto const field = state_->new_quark_field();
  feed([&](Index first, std::span<double const> numbers) { upload_sites(state_->domain, *field, first, numbers); });
  field->correlator = quark_correlator(state_->domain, *field, decay);
  return field;
}

void Driver::fetch(QuarkField const& field, Index first, std::span<double> numbers) const {
  download_sites(state_->domain, field, first, numbers);
}

Measurement Driver::time_clover(Task const& task) const {
  return task.inverter.mixed ? time_schur<float>(*state_, task) : time_schur<double>(*state_, task);
}

Measurement Driver::time_dslash(Task const& task, std::optional<int> rhs_count, bool with_cost) const {
  if (task.inverter.mixed) return time_hopping<float>(*state_, task, rhs_count, with_cost);
  return time_hopping<double>(*state_, task, rhs_count, with_cost);
}

Measurement Driver::time_solve(Task const& task, std::optional<int> rhs_count) const {
  return sample_solve(*state_, task, rhs_count).rate;
}

std::array<Measurement, 2> Driver::time_both_precisions(Task task) const {
  task.inverter.mixed = false;
  SampledSolve const exact = sample_solve(*state_, task, 1);
  task.inverter.mixed = true;
  SampledSolve mixed = sample_solve(*state_, task, 1);
  double const useful_part = static_cast<double>(exact.iterations) / static_cast<double>(mixed.iterations);
  mixed.rate.value *= useful_part;
  mixed.rate.flops *= useful_part;
  return {exact.rate, mixed.rate};
}

}  // namespace granary::wilson
