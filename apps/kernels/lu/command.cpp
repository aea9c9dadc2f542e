#include <fmt/format.h>

#include "apps/commands.hpp"
#include "apps/job/kernel.hpp"
#include "apps/kernels/lu/answer.hpp"
#include "apps/kernels/lu/presenter.hpp"
#include "core/lu/host/driver.hpp"
#include "io/lu/matrix_file.hpp"
#include "io/results/output_file.hpp"

namespace granary::app {
namespace {

using io::hdf5::Node;
using runtime::Precision;

struct SolvedSystem {
  lu::Settings settings;
  std::optional<lu::System> system;
  io::hdf5::Extents b_shape;
  lu::Run run;

  void save(Node const& file) const {
    Index const n = settings.n;
    Node const a = file.add_dataset("A", {n, n});
    Node const b = file.add_dataset("b", b_shape);
    if (system) {
      io::write_rows(a, 0, n, system->a);
      io::write_rows(b, 0, n, system->b);
    } else {
      lu::generate_by_rows(settings, [&](Index first, Index rows, std::span<double const> values) {
        io::write_rows(a, first, rows, values.first(rows * n));
        io::write_rows(b, first, rows, values.last(rows));
      });
    }
    if (!run.x.empty()) io::write_rows(file.add_dataset("x", b_shape), 0, n, run.x);
  }
};

class Lu : public Kernel {
 public:
  Lu() : Kernel({.sweep_sizes = doubling_sizes(32, 32768, true), .presenter = &lu_presenter()}) {}

  [[nodiscard]] About about() const override {
    return {"lu",
            "Solve a dense linear system by LU with partial pivoting, and give its determinant",
            {"granary lu -n 1000", "granary lu -n 1000 --condition 1e4 --mixed",
             "granary lu -i examples/springs.mtx -b examples/springs_b.mtx -o solution.h5"}};
  }

 protected:
  Flags own_flags() override {
    return {
        input_flag("Matrix Market, or HDF5 with /A and perhaps /b (default b: A times a vector of ones)"),
        as_input(text_flag("-b", "FILE", "The right-hand sides for -i: Matrix Market, columns of text, or HDF5 with /b",
                           b_path_)),
        integer_flag("--skip", "LINES", "Lines of a text file of -b to pass over; titles and headers need none", skip_,
                     0),
        choice_flag("--decimal", {"point", "comma"}, "The decimal mark, where that file leaves it in doubt", decimal_),
        integer_flag("-n", "N", "The order of a generated matrix (default: 4500)", order_, 1),
        real_flag("--condition", "C", "Generate a matrix with this condition number, instead of uniform entries",
                  condition_, 1),
        switch_flag("--mixed", "Factor in low precision, on tensor cores if there are any, and refine to f64 accuracy",
                    mixed_),
        precision_flag("Default: f64", precision_)};
  }

  void prepare(runtime::Ranks const& /*ranks*/) override {
    if (mixed_ && precision_ == Precision::f32)
      throw InputError("--mixed refines to f64, so it does not go with --precision f32");
    if (input_ && (order_ || condition_))
      throw InputError("-n and --condition are for a generated matrix, so they do not go with -i");
    if (b_path_ && !input_) throw InputError("-b gives the right-hand side for a matrix, so it needs -i");
    if (!b_path_ && (skip_ || decimal_)) throw InputError("--skip and --decimal are for the file of -b");
    if (!b_path_) return;
    bool const b_is_in_input = io::same_file(*b_path_, *input_);
    for (auto const& written : {output_, profile_})
      if (written && io::same_file(*written, *b_path_) && !b_is_in_input)
        throw InputError(fmt::format("{}: an output would replace the file of -b; give it another name", *written));
  }

  Outcome solve(Job const& job) override {
    auto const solved = std::make_shared<SolvedSystem>();
    solved->settings = {.precision = precision_.value_or(Precision::f64), .mixed = mixed_};
    auto file = io::read_system(*input_, b_file(), [&](Index n, Index right_hand_sides) {
      solved->settings.n = n;
      lu::require_memory(job.context, solved->settings, right_hand_sides);
    });
    if (file.has_b && b_path_ && !io::same_file(*b_path_, *input_) && output_ && io::same_file(*output_, *input_))
      throw InputError(fmt::format("{}: the output would replace its /b by that of -b; give -o another name", *input_));
    if (file.system.b_is_made_up)
      job.context.warn(fmt::format(
          "{} has no right-hand side, so b is made up: A times a vector of ones. Give yours with -b FILE.", *input_));
    solved->system = std::move(file.system);
    solved->b_shape = file.b_shape;
    return factor_and_solve(job, solved);
  }

  Outcome benchmark(Job const& job, Benchmark const& problem) override {
    return solve_generated(job, order_.value_or(problem.by_size(1000, 4500, 45000)),
                           problem.precision.value_or(Precision::f64), !problem.in_suite);
  }

  Outcome sweep_point(Job const& job, SweepPoint const& point) override {
    auto const precision = point.precision.value_or(Precision::f64);
    Outcome result = solve_generated(job, point.size, precision, false);
    auto& rate = result.rates.front();
    double const matrix = std::pow(point.size, 2) * bytes_of(precision);
    describe_job(rate, {"one factorisation", "rows", rate.flops / 1e9, matrix, matrix});
    return result;
  }

 private:
  [[nodiscard]] std::optional<io::RightHandSideFile> b_file() const {
    if (!b_path_) return std::nullopt;
    io::RightHandSideFile file{*b_path_, skip_.value_or(0)};
    if (decimal_) file.decimal = decimal_ == "comma" ? ',' : '.';
    return file;
  }

  [[nodiscard]] Outcome solve_generated(Job const& job, Index n, Precision precision, bool estimates_condition) const {
    auto const solved = std::make_shared<SolvedSystem>();
    solved->settings = {n, precision, condition_, mixed_, estimates_condition};
    solved->b_shape = {n};
    lu::require_memory(job.context, solved->settings, 0);
    return factor_and_solve(job, solved);
  }

  [[nodiscard]] Outcome factor_and_solve(Job const& job, std::shared_ptr<SolvedSystem> const& solved) const {
    auto const& settings = solved->settings;
    solved->run = lu::factor_and_solve(job.context, solved->system, settings);
    auto const& run = solved->run;
    Outcome result{run.rates, lu_answer(run, settings, solved->system)};
    if (run.reordered && run.fault != lu::Fault::pivot_growth)
      job.context.advise(
          "because of pivot growth, the matrix was factored again with its columns in another order; the rate is that "
          "of the last factorization");
    if (auto problem = lu_problem(run, settings)) {
      if (input_) problem->message = *input_ + ": " + problem->message;
      result.problems.push_back(*problem);
    }
    result.has_answer_to_verify = run.fault == lu::Fault::none || !input_;
    result.save = [solved](Node const& file) { solved->save(file); };
    return result;
  }

  std::optional<std::string> b_path_, decimal_;
  std::optional<Index> order_, skip_;
  std::optional<double> condition_;
  bool mixed_ = false;
};

}  // namespace

std::unique_ptr<Kernel> lu_command() {
  return std::make_unique<Lu>();
}

}  // namespace granary::app
