#include <fmt/format.h>

#include <utility>

#include "apps/commands.hpp"
#include "apps/job/kernel.hpp"
#include "apps/job/table_flags.hpp"
#include "apps/kernels/lu/answer.hpp"
#include "apps/kernels/lu/presenter.hpp"
#include "core/lu/host/driver.hpp"
#include "io/lu/matrix_file.hpp"
#include "io/results/output_file.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

using io::hdf5::Node;
using runtime::Precision;

constexpr Index largest_stored_order = 16384;

struct SolvedSystem {
  lu::Settings settings;
  std::optional<lu::System> system;
  io::hdf5::Extents b_shape;
  lu::Run run;

  /// A generated matrix that fills the machine is a benchmark, and its file is for the rates.
  [[nodiscard]] bool stores_matrix() const { return system || !settings.part || settings.n <= largest_stored_order; }

  void save(Node const& file) const {
    Index const n = settings.n;
    if (system) {
      io::write_matrix(file.add_dataset("A", {n, n}), *system);
      io::write_rows(file.add_dataset("b", b_shape), 0, n, system->b);
    } else if (stores_matrix()) {
      Node const a = file.add_dataset("A", {n, n});
      Node const b = file.add_dataset("b", b_shape);
      lu::generate_by_rows(settings, [&](Index first, Index rows, std::span<double const> values) {
        io::write_rows(a, first, rows, values.first(rows * n));
        io::write_rows(b, first, rows, values.last(rows));
      });
    }
    if (!run.x.empty()) io::write_rows(file.add_dataset("x", b_shape), 0, n, run.x);
  }

  void hand_over(Products& products) const {
    if (!run.x.empty()) products.add("x", runtime::SharedArray(io::row_major(run.x, settings.n)), b_shape);
  }
};

class Lu : public Kernel {
 public:
  Lu() : Kernel({.sweep_sizes = doubling_sizes(32, 32768, true), .presenter = &lu_presenter()}) {}

  [[nodiscard]] About about() const override {
    return {"lu",
            "Solve a dense linear system by LU with partial pivoting, and give its determinant",
            {"granary lu -n 1000", "granary lu -n 1000 --condition 1e4 --mixed", "granary lu -n 1000 --distribute",
             "granary lu -i examples/springs.mtx -b examples/springs_b.mtx -o solution.h5"}};
  }

 protected:
  Flags own_flags() override {
    return {
        input_flag("Matrix Market, .npy, or HDF5 with /A and perhaps /b (default b: A times a vector of ones)"),
        as_input(text_flag("-b", "FILE",
                           "The right-hand sides for -i: Matrix Market, .npy, columns of text, or HDF5 with /b",
                           b_path_)),
        table_.skip_flag(),
        table_.decimal_flag(),
        integer_flag("-n", "N", "The order of a generated matrix (default: 4500)", order_, 1),
        share_flag("--memory-share", "Instead of -n: fill so much of the free memory, as in 0.8, and give lu.hpl",
                   memory_share_),
        switch_flag("--distribute", "Spread one matrix over all ranks, and give lu.hpl (default: each solves it alone)",
                    distribute_),
        extents_flag("--geom", "P Q", "The same, on a grid of P rows and Q columns of ranks", geometry_, 1),
        integer_flag("--block", "NB", "The rows and columns of the blocks that are dealt out (default: by the order)",
                     block_, 1, 4096),
        real_flag("--condition", "C", "Generate a matrix with this condition number, instead of uniform entries",
                  condition_, 1),
        switch_flag("--mixed", "Factor in low precision, on tensor cores if there are any, and refine to f64 accuracy",
                    mixed_),
        precision_flag("Default: f64", precision_)};
  }

  [[nodiscard]] bool divides_this_job() const override { return distribute_ || !geometry_.empty(); }

  void prepare(runtime::Ranks const& ranks) override {
    require_division(ranks);
    take_solution_path(ranks);
    if (mixed_ && precision_ == Precision::f32)
      throw InputError("--mixed refines to f64, so it does not go with --precision f32");
    if (has_matrix() && (order_ || condition_))
      throw InputError("-n and --condition are for a generated matrix, so they do not go with -i");
    if (has_input() && !has_matrix()) throw InputError("-b gives the right-hand side for a matrix, so it needs -i");
    if (!b_path_ && table_.are_given()) throw InputError("--skip and --decimal are for the file of -b");
    if (!b_path_) return;
    bool const b_is_in_input = input_ && io::same_file(*b_path_, *input_);
    for (auto const& written : {output_, profile_})
      if (written && io::same_file(*written, *b_path_) && !b_is_in_input)
        throw InputError(fmt::format("{}: an output would replace the file of -b; give it another name", *written));
  }

  Outcome solve(Job const& job) override {
    if (has_factors()) return solve_again(job, std::any_cast<std::shared_ptr<SolvedSystem>>(*call_->memory));
    bool const keeps_factors = call_ != nullptr && call_->memory != nullptr;
    auto const solved = std::make_shared<SolvedSystem>();
    solved->settings = {
        .precision = precision_.value_or(Precision::f64), .mixed = mixed_, .keeps_factors = keeps_factors};
    auto const& ranks = job.context.ranks;
    io::SystemSource const source{input_.value_or("A"), b_file(),         divides_this_job(),
                                  given_array("A"),     given_array("b"), !keeps_factors};
    io::SystemFile file;
    ranks.together([&] {
      file = io::read_system(source, [&](Index n, Index right_hand_sides) {
        set_order(solved->settings, n, ranks);
        lu::require_memory(job.context, solved->settings, right_hand_sides,
                           source.array ? runtime::Place::device : runtime::Place::host);
      });
    });
    file.system.ranks = ranks;
    file.system.part = solved->settings.part;
    if (file.system.b_is_made_up) io::make_up_right_hand_side(file, source.path);
    bool const has_other_b = source.b_array || (b_path_ && !io::same_file(*b_path_, source.path));
    if (file.has_b && has_other_b && output_ && io::same_file(*output_, *input_))
      throw InputError(fmt::format("{}: the output would replace its /b by that of -b; give -o another name", *input_));
    if (file.system.b_is_made_up && !keeps_factors)
      job.context.warn(
          fmt::format("{} has no right-hand side, so b is made up: A times a vector of ones. Give yours with -b FILE.",
                      source.path));
    solved->system = std::move(file.system);
    solved->b_shape = file.b_shape;
    Outcome result = factor_and_solve(job, solved);
    if (keeps_factors) *call_->memory = solved;
    return result;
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
  /// Whether an earlier call has left them.
  [[nodiscard]] bool has_factors() const {
    return call_ != nullptr && call_->memory != nullptr && call_->memory->has_value();
  }
  [[nodiscard]] bool has_matrix() const { return input_ || given().has("A") || has_factors(); }

  [[nodiscard]] std::optional<io::GivenArrays> given_array(char const* name) const {
    return given().has(name) ? std::optional(given()[name]) : std::nullopt;
  }

  [[nodiscard]] Outcome solve_again(Job const& job, std::shared_ptr<SolvedSystem> const& solved) const {
    lu::System& system = *solved->system;
    auto b = io::read_right_hand_sides(
        given()["b"], system.n, [&](Index count) { lu::require_memory_to_solve_again(job.context, system.n, count); });
    system.b = std::move(b.values);
    system.b_is_made_up = false;
    solved->b_shape = b.shape;
    auto& with_same_factors = solved->run.solve_again;
    auto run = with_same_factors ? with_same_factors(job.context) : std::nullopt;
    if (!run) {
      with_same_factors = nullptr;  // which makes room for the new ones
      return factor_and_solve(job, solved);
    }
    run->solve_again = std::move(with_same_factors);
    solved->run = std::move(*run);
    return outcome_of(job, solved);
  }

  void require_division(runtime::Ranks const& ranks) const {
    if (memory_share_ && (has_matrix() || order_))
      throw InputError("--memory-share chooses the order, so it goes with neither -n nor -i");
    if (block_ && !divides_this_job() && !memory_share_)
      throw InputError("--block is for --distribute, --geom or --memory-share");
    if (geometry_.size() > 2) throw InputError("--geom takes two numbers: the rows and the columns of the grid");
    if (!geometry_.empty() &&
        (geometry_[0] > ranks.size() || geometry_[1] > ranks.size() || geometry_[0] * geometry_[1] != ranks.size()))
      throw InputError(fmt::format("--geom {} {} does not make a grid of the {} rank(s) that there are", geometry_[0],
                                   geometry_[1], ranks.size()));
  }

  [[nodiscard]] lu::Division division() const {
    if (geometry_.empty()) return {.block = block_.value_or(0)};
    return {static_cast<int>(geometry_[0]), static_cast<int>(geometry_[1]), block_.value_or(0)};
  }

  void set_order(lu::Settings& settings, Index n, runtime::Ranks const& ranks) const {
    settings.n = n;
    if (divides_this_job() || memory_share_) settings.part = lu::part_of(ranks.comm(), n, division());
  }

  /// An output named .npy or .mtx holds the solution alone.
  void take_solution_path(runtime::Ranks const& ranks) {
    if (output_ && io::lower_case(*output_).ends_with(".gz"))
      throw InputError(*output_ + ": an output is not packed; name it .h5, .npy or .mtx");
    if (output_ && io::is_solution_name(*output_)) solution_path_ = take_array_path(ranks);
  }

  [[nodiscard]] std::optional<io::RightHandSideFile> b_file() const {
    if (!b_path_) return std::nullopt;
    return io::RightHandSideFile{*b_path_, table_.options().skip, table_.options().decimal};
  }

  [[nodiscard]] Outcome solve_generated(Job const& job, Index n, Precision precision, bool estimates_condition) const {
    auto const solved = std::make_shared<SolvedSystem>();
    auto& settings = solved->settings;
    settings = {n, precision, condition_, mixed_, estimates_condition};
    auto const& ranks = job.context.ranks;
    set_order(settings, memory_share_ ? lu::order_for_share(job.context, settings, division(), *memory_share_) : n,
              ranks);
    solved->b_shape = {settings.n};
    ranks.together([&] { lu::require_memory(job.context, settings, 0); });
    if (output_ && !solved->stores_matrix())
      job.context.advise(fmt::format("above the order {}, this output holds neither /A nor /b", largest_stored_order));
    return factor_and_solve(job, solved);
  }

  [[nodiscard]] Outcome factor_and_solve(Job const& job, std::shared_ptr<SolvedSystem> const& solved) const {
    solved->run = lu::factor_and_solve(job.context, solved->system, solved->settings);
    return outcome_of(job, solved);
  }

  [[nodiscard]] Outcome outcome_of(Job const& job, std::shared_ptr<SolvedSystem> const& solved) const {
    auto const& settings = solved->settings;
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
    result.has_answer_to_verify = run.fault == lu::Fault::none || !has_input();
    result.save = [solved](Node const& file) { solved->save(file); };
    result.hand_over = [solved](Products& products) { solved->hand_over(products); };
    if (solution_path_ && job.writes_files && !run.x.empty())
      result.extra_outputs.push_back({*solution_path_, [solved](Outcome const&, std::string const& path) {
                                        io::write_solution(path, solved->b_shape, solved->run.x);
                                      }});
    return result;
  }

  std::optional<std::string> b_path_, solution_path_;
  TableFlags table_;
  std::optional<Index> order_, block_;
  std::optional<double> condition_, memory_share_;
  std::vector<Index> geometry_;
  bool mixed_ = false, distribute_ = false;
};

}  // namespace

std::unique_ptr<Kernel> lu_command() {
  return std::make_unique<Lu>();
}

}  // namespace granary::app
