#include "core/fit/detail/objective.hpp"

#include "core/runtime/detail/compat.hpp"

namespace granary::fit {
namespace detail {
namespace {

std::vector<Renames> checked_renames(std::vector<Data> const& sets) {
  if (sets.empty()) throw InputError("a fit needs at least one data set");
  std::vector<Renames> renames;
  for (auto const& set : sets) {
    if (set.y.size() != set.x.size() || (set.sigma.size() > 0 && set.sigma.size() != set.x.size()))
      throw InputError("x, y and sigma differ in length in data set " + std::to_string(renames.size()));
    renames.push_back(set.parameters);
  }
  return renames;
}

}  // namespace

Objective::Objective(Exec const& exec, Formula const& formula, std::vector<Data> const& sets,
                     std::vector<minimize::Parameter> parameters, Statistic statistic, Shape shape)
    : parameters_(std::move(parameters)),
      set_count_(sets.size()),
      statistic_(statistic),
      map_(formula, checked_renames(sets), parameters_),
      program_(formula, map_.free_names()),
      pass_(exec, program_, sets, statistic, shape),
      factors_(set_count_ * program_.wanted().size()) {
  for (auto const& set : sets) {
    bins_ += static_cast<Index>(set.x.size());
    weighted_ = weighted_ || set.sigma.size() > 0;
  }
}

template <class Values>
std::span<double const> Objective::sums_with(Values const& values_in) {
  for (std::size_t set = 0; set < set_count_; ++set)
    program_.bind(values_in(set), pass_.instructions(set), std::span(factors_).subspan(set * program_.wanted().size()));
  return pass_.run();
}

minimize::Evaluation Objective::evaluate(std::span<double const> values) {
  auto const sums = sums_with([&](std::size_t set) { return map_.values_in(set, values); });
  auto const& names = program_.wanted();
  std::size_t const n = parameters_.size();
  minimize::Evaluation result{0, std::vector<double>(n), std::vector<double>(n * n)};
  auto next = sums.begin();
  for (std::size_t set = 0; set < set_count_; ++set) {
    double const* const factor = factors_.data() + set * names.size();
    result.value += *next++;
    for (std::size_t i = 0; i < names.size(); ++i) result.gradient[map_(set, names[i])] += 2 * factor[i] * *next++;
    for (std::size_t i = 0; i < names.size(); ++i)
      for (std::size_t j = 0; j <= i; ++j) {
        double const entry = 2 * factor[i] * factor[j] * *next++;
        result.curvature[map_(set, names[i]) * n + map_(set, names[j])] += entry;
        if (i != j) result.curvature[map_(set, names[j]) * n + map_(set, names[i])] += entry;
      }
  }
  return result;
}

std::vector<double> Objective::hessian(std::span<double const> values, std::span<double const> below,
                                       std::span<double const> above) {
  auto const& names = program_.wanted();
  std::size_t const n = parameters_.size();
  std::vector<double> result(n * n);
  for (int const moved : names)
    for (bool const up : {false, true}) {
      auto const sums = sums_with([&](std::size_t set) {
        auto local = map_.values_in(set, values);
        local[moved] = (up ? above : below)[map_(set, moved)];
        return local;
      });
      for (std::size_t set = 0; set < set_count_; ++set) {
        std::size_t const row = map_(set, moved);
        if (above[row] == below[row]) continue;
        double const* const slopes = &sums[set * sums.size() / set_count_ + 1];
        for (std::size_t j = 0; j < names.size(); ++j)
          result[row * n + map_(set, names[j])] +=
              (up ? 2 : -2) * factors_[set * names.size() + j] * slopes[j] / (above[row] - below[row]);
      }
    }
  return result;
}

Result Objective::minimize(std::function<void()> const& each_pass) {
  runtime::Region const region("granary::fit::minimize");
  Index const free = std::count_if(parameters_.begin(), parameters_.end(), [](auto const& p) { return !p.fixed; });
  Index const ndf = bins_ - free;
  bool const scaled = statistic_ == Statistic::chi2 && !weighted_;
  if (ndf < (scaled ? 1 : 0))
    throw InputError("there are " + std::to_string(bins_) + " points for " + std::to_string(free) +
                     " free parameters; at least " + std::to_string(free + (scaled ? 1 : 0)) + " are needed");
  minimize::Options options;
  options.errors_from_curvature = statistic_ == Statistic::chi2;
  options.degrees_of_freedom = scaled ? static_cast<double>(ndf) : 0;
  options.hessian = [this](auto values, auto below, auto above) { return hessian(values, below, above); };
  auto const objective = [&](std::span<double const> values) {
    each_pass();
    return evaluate(values);
  };
  return {minimize::minimize(objective, parameters_, options), ndf};
}

}  // namespace detail

Result fit(Exec const& exec, std::string const& formula, std::vector<Data> const& sets,
           std::vector<minimize::Parameter> const& parameters, Statistic statistic) {
  return detail::Objective(exec, detail::Formula(formula), sets, parameters, statistic, detail::shapes().front())
      .minimize();
}

}  // namespace granary::fit
