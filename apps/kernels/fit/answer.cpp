#include "apps/kernels/fit/answer.hpp"

#include "apps/kernels/minimize/parameters.hpp"

namespace granary::app {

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

}  // namespace granary::app
