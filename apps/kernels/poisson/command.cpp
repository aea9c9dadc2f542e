#include <fmt/format.h>

#include <cmath>

#include "apps/commands.hpp"
#include "apps/job/kernel.hpp"
#include "apps/job/xdmf_output.hpp"
#include "apps/kernels/poisson/presenter.hpp"
#include "apps/kernels/poisson/problem_files.hpp"
#include "io/results/output_file.hpp"
#include "io/results/results.hpp"
#include "io/text/text.hpp"
#include "io/xdmf/xdmf.hpp"

namespace granary::app {
namespace {

using poisson::Side;
using Sides = std::array<Side, 3>;

struct SolvedField {
  poisson::Grid grid;
  poisson::Domain domain;
  poisson::HostFields fields = {};
  std::vector<double> marks = {};  ///< `fields.fixed`, for the output
  poisson::Run run = {};
  runtime::SharedArray u_on_device = {};  ///< if the problem came as arrays
};

/// As in "xz".
std::string axes_with(Side side, Sides const& sides) {
  std::string axes;
  for (std::size_t axis = 0; axis < sides.size(); ++axis)
    if (sides[axis] == side) axes += "xyz"[axis];
  return axes;
}

void set_sides(Sides& sides, Side side, std::string_view axes) {
  for (char const letter : io::lower_case(axes)) {
    if (letter < 'x' || letter > 'z')
      throw InputError(fmt::format("found '{}', but the axes are x, y and z", io::excerpt(axes)));
    Side& own = sides[letter - 'x'];
    if (own != Side::fixed && own != side)
      throw InputError(fmt::format("the axis {} cannot be both --periodic and --neumann", letter));
    own = side;
  }
}

Json poisson_answer(poisson::Run const& run, double tolerance) {
  auto const& result = run.result;
  return {{"converged", result.converged},
          {"iterations", result.iterations},
          {"residual", result.residual},
          {"tolerance", tolerance},
          {"error_estimate", result.error_estimate},
          {"lowest", run.lowest},
          {"highest", run.highest},
          {"seconds", result.setup_seconds + result.solve_seconds},
          {"setup_seconds", result.setup_seconds}};
}

std::optional<Problem> poisson_problem(poisson::Run const& run, poisson::Settings const& settings, bool is_users) {
  auto const& result = run.result;
  if (!std::isfinite(result.residual))
    return Problem{untrusted, "the field has grown beyond the range of f64. Scale f down, or k up."};
  auto const distance = fmt::format("may be {:.3g} from the solution, and its values span {:.3g}",
                                    result.error_estimate, run.highest - run.lowest);
  if (!result.converged)
    return Problem{
        untrusted,
        fmt::format(
            "poisson did not converge: after {} iterations the residual is {:.3g}, above {:g}. The field {}. {}",
            result.iterations, result.residual, settings.tolerance, distance,
            result.iterations == settings.most_iterations
                ? "Allow more with --iterations."
                : "Rounding keeps the residual from falling. If k has a contrast of over 1e15, lower that.")};
  if (is_users && run.lowest == 0 && run.highest == 0)
    return Problem{done,
                   "the solution is 0 everywhere, since there are no sources and no held value is other than 0. The "
                   "values of u count only at a fixed side, and where /fixed is not 0."};
  bool const is_constant =
      run.highest - run.lowest <= result.error_estimate && result.error_estimate <= 1e-6 * std::abs(run.highest);
  if (!(result.error_estimate <= 0.01 * (run.highest - run.lowest)) && !is_constant)
    return Problem{done,
                   fmt::format("the field {}. {}", distance,
                               result.residual > result.rounding
                                   ? "The tolerance bounds the residual, not the error; try a lower --tolerance."
                                   : "Rounding allows no better; subtract a constant from u to bring it near 0.")};
  if (result.residual > settings.tolerance)
    return Problem{done,
                   fmt::format("rounding the field to f64 leaves a residual of {:.2g}, above the tolerance of {:g}. "
                               "The field is still within about {:.2g} of the solution.",
                               result.residual, settings.tolerance, result.error_estimate)};
  return std::nullopt;
}

class Poisson : public Kernel {
 public:
  Poisson()
      : Kernel({.divides_among_ranks = true,
                .sweep_sizes = doubling_sizes(16, 16384, true),
                .presenter = &poisson_presenter()}) {}

  [[nodiscard]] About about() const override {
    return {
        "poisson",
        "Solve a 2-D or 3-D Poisson problem by multigrid, divided among the ranks",
        {"granary poisson --grid 100 100 100 --periodic x,y", "granary poisson -i examples/capacitor.h5 -o field.h5"}};
  }

 protected:
  Flags own_flags() override {
    return {input_flag("HDF5 with /u and perhaps /f, /k and /fixed; or u alone, as .npy"),
            as_input(text_flag("--f", "FILE", "The sources, as .npy or in HDF5 (default: 0)", files_["f"])),
            as_input(text_flag("--k", "FILE", "The conductivity, likewise (default: 1)", files_["k"])),
            as_input(text_flag("--fixed", "FILE", "Not 0 where u is held, likewise", files_["fixed"])),
            extents_flag("--grid", "NX NY [NZ]", "Points of a generated problem (default: 4097 4097)", grid_, 1),
            list_flag("--periodic", "AXIS,...", "Axes whose ends are neighbours; x is an array's last", periodic_),
            list_flag("--neumann", "AXIS,...", "Axes whose ends are insulated (default: the outer layer is fixed)",
                      neumann_),
            real_flag("--tolerance", "TOL", "The residual, over that with the free points at 0 (default: 1e-10)",
                      tolerance_, 0),
            integer_flag("--iterations", "K", "The most iterations (default: 1000)", iterations_, 1),
            extents_flag("--geom", "PX PY [PZ]", "Ranks along each axis (default: for the least halo)", geometry_, 1)};
  }

  void prepare(runtime::Ranks const& ranks) override {
    if (has_input() && !grid_.empty()) throw InputError("give either files or --grid");
    if (!given().empty() && (input_ || !other_files().empty()))
      throw InputError("give all fields as files, or all as arrays");
    for (auto const& axes : periodic_) set_sides(sides_, Side::periodic, axes);
    for (auto const& axes : neumann_) set_sides(sides_, Side::insulated, axes);
    if (!output_) return;
    for (auto const& [name, path] : other_files())
      if (io::same_file(path, *output_) && !(input_ && io::same_file(path, *input_)))
        throw InputError(
            fmt::format("{}: the output would replace the file of --{}; give -o another name", path, name));
    if (io::lower_case(*output_).ends_with(".npy")) npy_path_ = take_array_path(ranks);
  }

  Outcome solve(Job const& job) override {
    if (!given().empty()) return solve_arrays(job);
    std::shared_ptr<SolvedField> solved;
    std::optional<ProblemFiles> files;
    job.context.ranks.together([&] {
      files.emplace(input_, other_files());
      take_sides_of_earlier_output();
      solved = about_input([&] { return on_grid(job, files->extents()); });
      solved->fields = files->read(job.context, solved->domain);
    });
    require_memory_for_conductivity(job.context, solved->domain, solved->fields);
    solved->run =
        about_input([&] { return poisson::solve_given(job.context, solved->domain, solved->fields, settings()); });
    return outcome_of(job, solved, files);
  }

  Outcome benchmark(Job const& job, Benchmark const& problem) override {
    Index const extent = problem.by_size(1025, 4097, 8193);
    return solve_generated(job, grid_.empty() ? std::vector{extent, extent} : grid_);
  }

  Outcome sweep_point(Job const& job, SweepPoint const& point) override {
    Outcome result = solve_generated(job, {point.size, point.size});
    double const points = std::pow(point.size, 2);
    describe_job(result.rates.front(), {"one solve", "points", points / 1e6, 16 * points, 8 * points});
    return result;
  }

 private:
  [[nodiscard]] std::map<std::string, std::string> other_files() const {
    std::map<std::string, std::string> given;
    for (auto const& [name, path] : files_)
      if (path) given[name] = *path;
    return given;
  }

  [[nodiscard]] poisson::Settings settings() const {
    poisson::Settings const usual;
    return {tolerance_.value_or(usual.tolerance), iterations_.value_or(usual.most_iterations)};
  }

  void take_sides_of_earlier_output() {
    if (!periodic_.empty() || !neumann_.empty() || !input_ || !io::hdf5::is_hdf5(*input_)) return;
    auto const file = io::open_input(*input_);
    if (!io::is_output(file)) return;
    if (file.has_attribute("periodic")) set_sides(sides_, Side::periodic, file.text("periodic"));
    if (file.has_attribute("neumann")) set_sides(sides_, Side::insulated, file.text("neumann"));
  }

  [[nodiscard]] std::shared_ptr<SolvedField> on_grid(Job const& job, std::vector<Index> const& extents) const {
    poisson::Grid const grid{extents, sides_, geometry_};
    return std::make_shared<SolvedField>(SolvedField{grid, poisson::Domain(grid, job.context.ranks.size())});
  }

  [[nodiscard]] Outcome solve_arrays(Job const& job) const {
    auto const solved = on_grid(job, extents_of_arrays(given()));
    auto fields = fields_of_arrays(job.context, solved->domain, given());
    solved->run = poisson::solve_given(job.context, solved->domain, fields, settings());
    solved->u_on_device = fields.u;
    if (job.output || npy_path_) {
      solved->fields = {fields.u.fetch(), fields.f.fetch(), fields.k.fetch()};
      for (double const mark : fields.fixed.fetch()) solved->fields.fixed.push_back(mark != 0 ? 1 : 0);
    }
    return outcome_of(job, solved, std::nullopt);
  }

  [[nodiscard]] Outcome solve_generated(Job const& job, std::vector<Index> const& extents) const {
    std::shared_ptr<SolvedField> solved;
    job.context.ranks.together([&] {
      solved = on_grid(job, extents);
      poisson::require_memory(job.context, solved->domain, {.f = true});
    });
    solved->run = poisson::solve_generated(
        job.context, solved->domain, job.output || npy_path_ || job.hands_over ? &solved->fields : nullptr, settings());
    return outcome_of(job, solved, std::nullopt);
  }

  [[nodiscard]] Outcome outcome_of(Job const& job, std::shared_ptr<SolvedField> const& solved,
                                   std::optional<ProblemFiles> const& files) const {
    Outcome result{{solved->run.rate}, poisson_answer(solved->run, settings().tolerance)};
    if (auto const problem = poisson_problem(solved->run, settings(), has_input())) result.problems.push_back(*problem);
    result.has_answer_to_verify = solved->run.result.converged;
    io::hdf5::Extents const shape(solved->grid.extents.rbegin(), solved->grid.extents.rend());
    auto const slabs = [solved](int rank) { return block_slab(solved->domain, rank); };
    io::Field const u{"u", shape, io::hdf5::Element::f64, slabs, solved->fields.u};
    if (npy_path_)
      result.extra_outputs.push_back(
          {*npy_path_,
           [u, ranks = job.context.ranks](Outcome const&, std::string const& path) { io::write_npy(ranks, path, u); }});
    result.hand_over = [solved, shape](Products& products) {
      auto const& history = solved->run.history;
      products.add("residual_history", runtime::SharedArray(history), {std::ssize(history) / 2, 2});
      runtime::SharedArray field = solved->u_on_device;
      if (field.empty()) field = runtime::SharedArray(std::move(solved->fields.u));
      products.add("u", field, shape);
    };
    if (!job.output) return result;

    result.fields = {u};
    std::vector<std::string> shown{"u"};
    auto const add_field = [&](std::string const& name, std::vector<double> const& values, io::hdf5::Element element) {
      if (job.context.ranks.max(values.empty() ? 0 : 1) == 0) return;
      shown.push_back(name);
      // An output that replaces the input keeps the input's own dataset.
      if (!files || !files->takes_from(name, *job.output))
        result.fields.push_back({name, shape, element, slabs, values});
    };
    solved->marks.assign(solved->fields.fixed.begin(), solved->fields.fixed.end());
    add_field("f", solved->fields.f, io::hdf5::Element::f64);
    add_field("k", solved->fields.k, io::hdf5::Element::f64);
    add_field("fixed", solved->marks, io::hdf5::Element::i32);
    result.save = [solved](io::hdf5::Node const& file) {
      auto const& history = solved->run.history;
      file.store("residual_history", history, {std::ssize(history) / 2, 2});
      file.set_text("periodic", axes_with(Side::periodic, solved->grid.sides));
      file.set_text("neumann", axes_with(Side::insulated, solved->grid.sides));
    };
    add_xdmf(job, result, [shape, shown](std::string const& path) { return io::grid_xdmf(path, shape, shown); });
    return result;
  }

  std::map<std::string, std::optional<std::string>> files_;  ///< by the field's name
  std::optional<std::string> npy_path_;
  std::vector<Index> grid_, geometry_;
  Flag::Words periodic_, neumann_;
  Sides sides_ = {};
  std::optional<Index> iterations_;
  std::optional<double> tolerance_;
};

}  // namespace

std::unique_ptr<Kernel> poisson_command() {
  return std::make_unique<Poisson>();
}

}  // namespace granary::app
