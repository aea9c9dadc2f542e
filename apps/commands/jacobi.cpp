#include <fmt/format.h>

#include "apps/commands.hpp"
#include "core/jacobi/detail/driver.hpp"
#include "io/detail/field_file.hpp"
#include "io/detail/results.hpp"

namespace granary::app {
namespace {

using io::hdf5::Node;
using runtime::Precision;

constexpr Index default_sweeps = 100;
constexpr Index most_sweeps_to_converge = 10'000'000;

struct Start {
  std::optional<jacobi::Domain> domain;
  std::optional<jacobi::Input> input;
  Index earlier_sweeps = 0;
};

class Jacobi : public Kernel {
 public:
  [[nodiscard]] About about() const override {
    return {"jacobi",
            "Relax a 2-D or 3-D Poisson problem, divided among the ranks",
            {"granary jacobi --grid 200 200 200 --iterations 20",
             "granary jacobi -i examples/heated-plate.h5 --tolerance 1e-8 -o plate.h5"}};
  }

 protected:
  Flags own_flags() override {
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

  [[nodiscard]] bool divides_among_ranks() const override { return true; }

  Outcome compute(Job const& job) override {
    auto const ranks = job.context.ranks;
    jacobi::Settings const settings{iterations_.value_or(tolerance_ ? most_sweeps_to_converge : default_sweeps),
                                    tolerance_, precision.value_or(Precision::f64), job.direct_mpi,
                                    job.output.has_value()};
    auto const start = std::make_shared<Start>();
    ranks.together([&] { *start = input_ ? read(job, settings.precision) : generate(job, settings.precision); });
    auto const run = std::make_shared<jacobi::Run>(
        about_input([&] { return jacobi::relax(job.context, *start->domain, start->input, settings); }));

    Index const total = start->earlier_sweeps + run->iterations;
    Outcome result{run->rates,
                   {{"iterations", run->iterations}, {"residual", run->residual}, {"total_iterations", total}}};
    if (tolerance_) result.answer["converged"] = run->residual <= *tolerance_;
    if (tolerance_ && !(run->residual <= *tolerance_))
      result.problems.push_back(
          {untrusted, fmt::format("jacobi did not converge: after {} sweeps the residual is {:.3g}, above {:g}. {}",
                                  run->iterations, run->residual, *tolerance_,
                                  run->iterations == settings.iterations
                                      ? "Allow more with --iterations, or go on from the output."
                                      : fmt::format("Rounding in {} keeps it from falling further.",
                                                    name_of(settings.precision)))});
    result.save = [ranks, start, run, total, single = settings.precision == Precision::f32](Node const* file) {
      io::write_field(ranks, file, "u", *start->domain, run->u, single);
      if (start->input && start->input->f) io::write_field(ranks, file, "f", *start->domain, *start->input->f, false);
      ranks.together([&] {
        if (file != nullptr) file->set_integer("total_iterations", total);
      });
    };
    return result;
  }

 private:
  [[nodiscard]] Start generate(Job const& job, Precision chosen) const {
    // Twice the rows in f32, so that an array has the same bytes.
    Index const side = by_size(2048, 8192, 16384);
    std::vector<Index> const standard{side, chosen == Precision::f32 ? 2 * side : side};
    Start start{jacobi::Domain(grid_.empty() ? standard : grid_, geometry_, job.context.ranks.size())};
    jacobi::require_memory(job.context, *start.domain, chosen, false, job.output.has_value() ? 2 : 0);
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
                           1 + (has_source ? 1 : 0) + (job.output.has_value() ? 2 : 0));
    auto const own = io::slab_of(*start.domain, job.context.ranks.rank());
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
