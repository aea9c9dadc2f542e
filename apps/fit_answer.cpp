#include "apps/fit_answer.hpp"

namespace granary::app {

Json parameter_json(minimize::Parameter const& given, double value, double error) {
  return {{"value", value},
          {"error", error},
          {"fixed", given.fixed},
          {"at_limit", !given.fixed && (value == given.lower || value == given.upper)}};
}

void add_covariance(Json& answer, Index n, std::span<double const> covariance) {
  if (n > 256) return;
  answer["covariance"] = Json::array();
  for (auto row = covariance.begin(); row != covariance.end(); row += n)
    answer["covariance"].push_back(std::vector(row, row + n));
}

Json fit_answer(fit::Problem const& problem, fit::Run const& run) {
  Json parameters = Json::object();
  for (std::size_t i = 0; i < problem.parameters.size(); ++i)
    parameters[problem.parameters[i].name] =
        parameter_json(problem.parameters[i], run.result.values[i], run.result.errors[i]);
  auto const poisson = std::count_if(problem.sets.begin(), problem.sets.end(), [&](auto const& set) {
    return (set.model ? set.model->statistic : problem.statistic) == fit::Statistic::poisson;
  });
  Json answer{{"statistic", run.result.minimum},
              {"ndf", run.ndf},
              {"reduced_statistic", run.result.minimum / static_cast<double>(run.ndf)},
              {"statistic_type", poisson == 0                          ? "chi2"
                                 : poisson == std::ssize(problem.sets) ? "poisson"
                                                                       : "mixed"},
              {"converged", run.result.converged},
              {"passes", run.result.evaluations},
              {"seconds", run.seconds},
              {"parameters", parameters}};
  add_covariance(answer, std::ssize(problem.parameters), run.result.covariance);
  return answer;
}

std::vector<std::string> limit_warnings(Json const& answer) {
  std::vector<std::string> warnings;
  for (auto const& [name, parameter] : answer["parameters"].items())
    if (parameter["at_limit"] == true)
      warnings.push_back(name + " ended on its limit, so the errors are those with it held there");
  return warnings;
}

}  // namespace granary::app
