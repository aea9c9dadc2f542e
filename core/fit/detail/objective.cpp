#include "core/fit/detail/objective.hpp"

#include "core/runtime/device/instance.hpp"
#include "core/runtime/device/launch.hpp"

namespace granary::fit {
namespace detail {

TableSource range_of(Exec const& exec, Vector<double const> const& x) {
  Kokkos::MinMaxScalar<double> range{};
  Kokkos::parallel_reduce(
      "granary::fit::range", runtime::Range(exec, 0, static_cast<Index>(x.size())),
      KOKKOS_LAMBDA(Index i, Kokkos::MinMaxScalar<double> & found) {
        found.min_val = runtime::smaller(found.min_val, x(i));
        found.max_val = runtime::larger(found.max_val, x(i));
      },
      Kokkos::MinMax<double>(range));
  return x.size() > 0 ? TableSource{range.min_val, range.max_val} : TableSource{};
}

namespace {

/// In standard deviations.
constexpr double negligible_integration_error = 1e-3;
/// For each bin. It limits the refinement of integrals within integrals.
constexpr double most_quadrature_points = 2e5;
/// For all bins together, in a pass that only checks a coarser rule.
constexpr double most_probed_points = 2e7;

void add_curvature_of_constraints(ParameterMap const& map, minimize::Symmetric& curvature) {
  for (auto const& [parameter, mean, sigma] : map.constraints())
    curvature.add(parameter, parameter, 2 / (sigma * sigma));
}

/// 0 if there is no integral.
int finest_refinement_for(ParameterMap const& map) {
  int finest = 0;
  for (auto const& part : map.parts()) {
    if (!part.formula.has_integrals()) continue;
    int own = finest_refinement;
    while (own > 1 && part.formula.quadrature_points(own) > most_quadrature_points) --own;
    finest = finest == 0 ? own : std::min(finest, own);
  }
  return finest;
}

/// How far apart the statistics and the minima of two evaluations lie, in standard deviations.
double disagreement(minimize::Evaluation const& coarse, minimize::Evaluation const& fine,
                    std::span<double const> values, double degrees_of_freedom) {
  if (!std::isfinite(coarse.value + fine.value))
    return std::isfinite(coarse.value) || std::isfinite(fine.value) ? 1e9 : 0;
  double shift = 0;
  double rounding = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    double const curvature = fine.curvature(i, i);
    if (!(curvature > 0) || !std::isfinite(curvature)) continue;
    shift += std::pow(fine.gradient[i] - coarse.gradient[i], 2) / (2 * curvature);
    rounding += 1e-16 * curvature * values[i] * values[i];
  }
  // Far from the minimum, where the statistic is huge, less will do.
  double const unit =
      degrees_of_freedom > 0 ? fine.value / degrees_of_freedom + rounding : std::max(1.0, 1e-5 * fine.value);
  return unit > 0 ? std::max(std::abs(fine.value - coarse.value) / unit, std::sqrt(shift / unit)) : 0;
}

}  // namespace

Objective::Objective(Exec const& exec, ParameterMap map, std::vector<Data> const& sets, LaunchShape shape,
                     runtime::Ranks const& ranks)
    : exec_(exec), ranks_(ranks), map_(std::move(map)), sets_(sets), shape_(shape) {
  for (std::size_t number = 0; number < sets.size(); ++number) {
    Data const& set = sets[number];
    auto const in_set = " in data set " + std::to_string(number);
    if (set.y.size() != set.x.size() || (set.sigma.size() > 0 && set.sigma.size() != set.x.size()))
      throw InputError("x, y and sigma differ in length" + in_set);
    for (auto const& [name, values] : set.variables)
      if (values.size() != set.x.size())
        throw InputError(std::string("x and ").append(name).append(" differ in length" + in_set));
  }
  compile(map_.refinement());
}

void Objective::compile(int refinement) {
  map_.set_refinement(refinement);
  compiled_.clear();
  flops_ = 0;
  for (auto const& part : map_.parts()) {
    Program const program(part.formula, part.free_names);
    std::vector<Data> own;
    std::vector<TableSource> sources;
    for (std::size_t const number : part.sets) {
      Data const& set = own.emplace_back(sets_[number]);
      sources.push_back(program.has_tables() ? range_of(exec_, set.x) : TableSource{});
      flops_ +=
          2 * static_cast<double>(set.x.size()) * (program.cost() + static_cast<double>(sum_count(program.columns())));
    }
    compiled_.push_back({program, DataPass(exec_, program, own, part.model, shape_), sources,
                         std::vector<double>(own.size() * part.free_names.size())});
  }
}

template <class Values>
void Objective::pass_with(Values const& values_in, Wanted wanted) {
  tables_.clear();
  for (std::size_t p = 0; p < compiled_.size(); ++p) {
    auto& [program, pass, sources, factors] = compiled_[p];
    auto const& part = map_.parts()[p];
    for (std::size_t k = 0; k < part.sets.size(); ++k) {
      sources[k].request = [this](KuboToyabe const& function, double end) { return tables_.request(function, end); };
      program.bind(values_in(part, part.sets[k]), sources[k], pass.instructions(k),
                   std::span(factors).subspan(k * part.free_names.size()));
    }
  }
  Table const* const tables = tables_.compute(exec_);
  for (auto& compiled : compiled_) compiled.pass.start(tables, wanted);
  exec_.fence();
  for (auto& compiled : compiled_) ranks_.sum(compiled.pass.all_sums());
}

template <class Visit>
void Objective::for_sets(Visit const& visit) const {
  for (std::size_t p = 0; p < compiled_.size(); ++p) {
    auto const& compiled = compiled_[p];
    auto const& sets = map_.parts()[p].sets;
    for (std::size_t k = 0; k < sets.size(); ++k)
      visit(compiled.program, sets[k], compiled.pass.sums(k),
            compiled.factors.data() + k * compiled.program.wanted().size());
  }
}

void Objective::pass(std::span<double const> values) {
  pass_with([&](auto const& /*part*/, std::size_t set) { return map_.values_in(set, values); }, Wanted::all);
}

minimize::Evaluation Objective::evaluate(std::span<double const> values) {
  pass(values);
  minimize::Evaluation result{0, std::vector<double>(values.size()), minimize::Symmetric(values.size())};
  for_sets([&](Program const& program, std::size_t set, double const* sums, double const* factor) {
    auto const& names = program.wanted();
    auto const& column = program.column_of();
    double const* const triangle = sums + 1 + program.columns();
    result.value += sums[0];
    for (std::size_t i = 0; i < names.size(); ++i) {
      auto const row = map_.parameter(set, names[i]);
      if (!row) continue;
      result.gradient[*row] += 2 * factor[i] * sums[1 + column[i]];
      for (std::size_t j = 0; j <= i; ++j) {
        auto const other = map_.parameter(set, names[j]);
        if (!other) continue;
        auto const [low, high] = std::minmax(column[i], column[j]);
        // Where two names stand for one parameter, their entry falls on the diagonal from both sides.
        double const times = i != j && row == other ? 4 : 2;
        result.curvature.add(*row, *other, times * factor[i] * factor[j] * triangle[high * (high + 1) / 2 + low]);
      }
    }
  });
  for (auto const& constraint : map_.constraints()) {
    double const pull = constraint.pull(values);
    result.value += pull * pull;
    result.gradient[constraint.parameter] += 2 * pull / constraint.sigma;
  }
  add_curvature_of_constraints(map_, result.curvature);
  return result;
}

minimize::Symmetric Objective::hessian(std::span<double const> values, std::span<double const> below,
                                       std::span<double const> above) {
  std::size_t most_names = 0;
  for (auto const& part : map_.parts()) most_names = std::max(most_names, part.free_names.size());
  minimize::Symmetric result(values.size());
  for (std::size_t turn = 0; turn < most_names; ++turn)
    for (bool const up : {false, true}) {
      auto const moved = [&](std::vector<int> const& names, std::size_t set) {
        return turn < names.size() ? map_.parameter(set, names[turn]) : std::nullopt;
      };
      auto const values_in = [&](auto const& part, std::size_t set) {
        auto local = map_.values_in(set, values);
        if (auto const row = moved(part.free_names, set)) local[part.free_names[turn]] = (up ? above : below)[*row];
        return local;
      };
      pass_with(values_in, Wanted::gradient);
      for_sets([&](Program const& program, std::size_t set, double const* sums, double const* factor) {
        auto const row = moved(program.wanted(), set);
        if (!row || above[*row] == below[*row]) return;
        double const weight = (up ? 1 : -1) / (above[*row] - below[*row]);
        for (std::size_t j = 0; j < program.wanted().size(); ++j)
          if (auto const other = map_.parameter(set, program.wanted()[j]))
            result.add(*row, *other, (row == other ? 2 : 1) * weight * factor[j] * sums[1 + program.column_of()[j]]);
      });
    }
  add_curvature_of_constraints(map_, result);
  return result;
}

minimize::Options Objective::options(Errors errors, Index points, Index free) {
  Index const needed = free + (errors == Errors::scaled_curvature ? 1 : 0);
  if (points < needed)
    throw InputError("there are " + std::to_string(points) + " points for " + std::to_string(free) +
                     " free parameters; at least " + std::to_string(needed) + " are needed");
  minimize::Options result;
  result.errors_from_curvature = errors != Errors::hessian;
  result.degrees_of_freedom = errors == Errors::scaled_curvature ? static_cast<double>(points - free) : 0;
  // Those are the fits of counts: by Poisson's statistic, or of a .msr file.
  if (errors == Errors::hessian) result.evaluations_near_limits = passes_near_limits(points, free);
  result.hessian = [this](auto values, auto below, auto above) { return hessian(values, below, above); };
  return result;
}

int Objective::affordable_refinement() const {
  std::array<double, finest_refinement + 1> points{};
  for (auto const& part : map_.parts())
    for (std::size_t const set : part.sets)
      for (int refinement = 0; refinement <= finest_refinement; ++refinement)
        points[refinement] += part.formula.quadrature_points(refinement) * static_cast<double>(sets_[set].x.size());
  ranks_.sum(points);
  return static_cast<int>(
      std::count_if(points.begin() + 1, points.end(), [](double sum) { return sum <= most_probed_points; }));
}

double Objective::refine(std::span<double const> values, minimize::Options const& options) {
  int const finest = finest_refinement_for(map_);
  if (finest == 0) return 0;
  int const before = refinement();
  // Two coarse rules may agree because both miss a narrow peak. So they must also agree with a much finer one.
  int const far = std::min(finest, affordable_refinement());
  compile(far);
  auto const probed = evaluate(values);
  compile(std::min(before, finest - 1));
  for (auto coarse = evaluate(values);;) {
    compile(refinement() + 1);
    auto fine = evaluate(values);
    double error = disagreement(coarse, fine, values, options.degrees_of_freedom);
    if (refinement() < far) error = std::max(error, disagreement(coarse, probed, values, options.degrees_of_freedom));
    if (!(error > negligible_integration_error)) compile(std::max(before, refinement() - 1));
    if (!(error > negligible_integration_error) || refinement() == finest) return error;
    coarse = std::move(fine);
  }
}

Result Objective::find_minimum(minimize::Objective const& evaluate, std::vector<minimize::Parameter> parameters,
                               minimize::Options const& options) {
  std::vector<double> start(parameters.size());
  std::transform(parameters.begin(), parameters.end(), start.begin(), [](auto const& p) { return p.value; });
  refine(start, options);
  for (int evaluations = 0;;) {
    Result result{minimize::minimize(evaluate, parameters, options)};
    result.evaluations = evaluations += result.evaluations;
    int const before = refinement();
    result.integration_error = refine(result.values, options);
    result.refinement = refinement();
    if (refinement() == before) return result;
    for (std::size_t i = 0; i < parameters.size() && result.converged; ++i) parameters[i].value = result.values[i];
  }
}

}  // namespace detail

Result fit(Exec const& exec, std::string const& formula, std::vector<Data> const& sets,
           std::vector<minimize::Parameter> const& parameters, Statistic statistic) {
  return fit(exec, formula, sets, parameters, statistic, {});
}

Result fit(Exec const& exec, std::string const& formula, std::vector<Data> const& sets,
           std::vector<minimize::Parameter> const& parameters, Statistic statistic,
           std::vector<Constraint> const& constraints) {
  runtime::require_kokkos_can_launch();
  runtime::Region const region("granary::fit::minimize");
  std::vector<Naming> namings;
  Index points = binding_count(constraints, parameters);
  bool has_sigma = false;
  for (auto const& set : sets) {
    namings.push_back(
        {{formula, statistic, false, {names_of_variables(set.variables)}}, set.parameters, set.constants});
    if (namings.back().model != namings.front().model) throw InputError("all data sets must have the same variables");
    points += static_cast<Index>(set.x.size());
    has_sigma = has_sigma || set.sigma.size() > 0;
  }
  detail::Objective objective(exec, {namings, parameters, constraints}, sets, detail::shapes().front());
  Index const free = free_count(parameters);
  Result result = objective.find_minimum([&](auto values) { return objective.evaluate(values); }, parameters,
                                         objective.options(usual_errors(statistic, has_sigma), points, free));
  result.ndf = points - free;
  return result;
}

}  // namespace granary::fit
