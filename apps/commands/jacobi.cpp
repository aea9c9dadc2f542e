#include <fmt/format.h>

#include "apps/commands.hpp"
#include "apps/stepping.hpp"
#include "core/jacobi/detail/driver.hpp"
#include "io/detail/results.hpp"

namespace granary::app {
namespace {

using io::hdf5::Element;
using io::hdf5::Node;
using runtime::Precision;

constexpr Index default_sweeps = 100;
constexpr Index most_sweeps_to_converge = 10'000'000;

struct Start {
  std::optional<jacobi::Domain> domain;
  std::optional<jacobi::Input> input;
  Index earlier_sweeps = 0;
};

io::hdf5::Shape slowest_first(std::vector<Index> const& values) {
  return {values.rbegin(), values.rend()};
}

io::hdf5::Slab slab_of(jacobi::Domain const& domain, int rank) {
  auto const block = domain.decomposition().block(rank);
  return {slowest_first(domain.start_of(block)), slowest_first(domain.extents_of(block))};
}

/// The state after `sweeps` of this part of the run.
Outcome state_of(std::shared_ptr<Start> const& start, std::span<double const> u, Index sweeps,
                 Checkpoint const& record) {
  Index const total = start->earlier_sweeps + sweeps;
  Outcome state{{}, {{"iterations", record.done}, {"residual", nullptr}, {"total_iterations", total}}};
  auto const shape = slowest_first(start->domain->extents_of(start->domain->decomposition().whole()));
  auto const slabs = [start](int rank) { return slab_of(*start->domain, rank); };
  state.fields.push_back({"u", shape, record.precision == Precision::f32 ? Element::f32 : Element::f64, slabs, u});
  if (start->input && start->input->f) state.fields.push_back({"f", shape, Element::f64, slabs, *start->input->f});
  state.save = [total, record](Node const& file) {
    file.set_integer("total_iterations", total);
    record.write(file);
  };
  return state;
}

class Jacobi : public Stepping {
 public:
  [[nodiscard]] About about() const override {
    return {"jacobi",
            "Relax a 2-D or 3-D Poisson problem, divided among the ranks",
            {"granary jacobi --grid 200 200 200 --iterations 20",
             "granary jacobi -i examples/heated-plate.h5 --tolerance 1e-8 -o plate.h5"}};
  }

  [[nodiscard]] std::vector<Index> sweep_sizes() const override { return geometric(16, 16384, true); }

 protected:
  Flags run_flags() override {
    return {input_flag("HDF5 with /u and perhaps /f, or an earlier output"),
            extents_flag("--grid", "NX NY [NZ]",
                         "Points of a generated problem, with the fixed outer layer (default: 8192 8192)", grid_, 3),
            integer_flag("--iterations", "K",
                         "Sweeps from the input's state (default: 100); with --tolerance, the most", iterations_, 1),
            real_flag("--tolerance", "TOL", "Stop at the first sweep whose change has an L2 norm of at most this",
                      tolerance_, 0),
            extents_flag("--geom", "PX PY [PZ]", "Ranks along each axis (default: for the least halo)", geometry_, 1),
            precision_flag("Default: f64", precision)};
  }

  void validate() const override {
    if (input_ && !grid_.empty()) throw InputError("give either -i or --grid");
  }

  Outcome step(Job const& job, Write const& write_checkpoint) override {
    if (resumed_) {
      iterations_ = resumed_->remaining;
      tolerance_ = resumed_->tolerance;
    }
    jacobi::Settings settings{iterations_.value_or(tolerance_ ? most_sweeps_to_converge : default_sweeps), tolerance_,
                              precision.value_or(Precision::f64), job.output.has_value()};
    settings.wants_unfused = !swept_size;
    auto const start = std::make_shared<Start>();
    job.context.ranks.together(
        [&] { *start = input_ ? read(job, settings.precision) : generate(job, settings.precision); });
    auto const after = [&](std::span<double const> u, Index sweeps, Index remaining) {
      Checkpoint record = checkpoint(sweeps, remaining, settings.precision);
      record.tolerance = tolerance_;
      return state_of(start, u, sweeps, record);
    };
    settings.checkpoint = [&](auto const& u, Index sweeps) {
      write_checkpoint(after(u, sweeps, settings.iterations - sweeps));
    };
    auto const run = std::make_shared<jacobi::Run>(
        about_input([&] { return jacobi::relax(job.context, *start->domain, start->input, settings); }));

    Outcome result = after(run->u, run->iterations, 0);
    result.rates = run->rates;
    result.answer["residual"] = run->residual;
    for (std::size_t k = 0; k < run->history.size(); k += 2)
      run->history[k] += static_cast<double>(start->earlier_sweeps);
    result.save = [run, save = result.save](Node const& file) {  // also holds on to the run's field
      save(file);
      file.store("residual_history", run->history, {std::ssize(run->history) / 2, 2});
    };
    if (swept_size) {
      auto& rate = result.rates.front();
      double const field = std::pow(*swept_size, 2) * bytes_of(settings.precision);
      describe_job(rate, fmt::format("{} sweeps", default_sweeps), "points",
                   std::pow(*swept_size - 2, 2) * default_sweeps / 1e9, field, field);
    }
    if (tolerance_) result.answer["converged"] = run->residual <= *tolerance_;
    if (tolerance_ && !(run->residual <= *tolerance_))
      result.problems.push_back(
          {untrusted, fmt::format("jacobi did not converge: after {} sweeps the residual is {:.3g}, above {:g}. {}",
                                  result.answer["iterations"].get<Index>(), run->residual, *tolerance_,
                                  run->iterations == settings.iterations
                                      ? "Allow more with --iterations, or go on from the output."
                                      : fmt::format("Rounding in {} keeps it from falling further.",
                                                    name_of(settings.precision)))});
    return result;
  }

 private:
  [[nodiscard]] Start generate(Job const& job, Precision chosen) const {
    // Twice the rows in f32, so that an array has the same bytes.
    Index const side = by_size(2048, 8192, 16384);
    std::vector<Index> const standard{side, chosen == Precision::f32 ? 2 * side : side};
    auto const grid = swept_size ? std::vector{*swept_size, *swept_size} : grid_.empty() ? standard : grid_;
    Start start{jacobi::Domain(grid, geometry_, job.context.ranks.size())};
    jacobi::require_memory(job.context, *start.domain, chosen, false, job.output ? 2 : 0);
    return start;
  }

  [[nodiscard]] Start read(Job const& job, Precision chosen) const {
    auto const file = io::open_input(*input_);
    auto const shape = file["u"].shape();
    if (shape.size() < 2 || shape.size() > 3 || *std::min_element(shape.begin(), shape.end()) < 3)
      file["u"].fail(
          fmt::format("has shape {}, but (NY, NX) or (NZ, NY, NX) with at least 3 points along each axis is wanted",
                      io::hdf5::shape_text(shape)));
    bool const has_source = file.has("f");
    if (has_source) file["f"].require_shape(shape, "to match /u");
    Start start{jacobi::Domain({shape.rbegin(), shape.rend()}, geometry_, job.context.ranks.size())};
    jacobi::require_memory(job.context, *start.domain, chosen, has_source,
                           1 + (has_source ? 1 : 0) + (job.output ? 2 : 0));
    auto const own = slab_of(*start.domain, job.context.ranks.rank());
    start.input = {file["u"].read(own), has_source ? std::optional(file["f"].read(own)) : std::nullopt};
    if (io::is_output(file))
      start.earlier_sweeps = static_cast<Index>(std::clamp(file.number_or("total_iterations", 0), 0.0, 1e18));
    return start;
  }

  std::vector<Index> grid_, geometry_;
  std::optional<Index> iterations_;
  std::optional<double> tolerance_;
};

}  // namespace

std::unique_ptr<Kernel> jacobi_command() {
  return std::make_unique<Jacobi>();
}

}  // namespace granary::app
