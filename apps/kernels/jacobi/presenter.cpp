#include "apps/kernels/jacobi/presenter.hpp"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/kernels/jacobi/charts.hpp"
#include "apps/text/answer_text.hpp"

namespace granary::app {
namespace {

class JacobiPresenter : public Presenter {
 public:
  [[nodiscard]] bool recognises(Json const& answer) const override { return answer.contains("total_iterations"); }

  [[nodiscard]] Finding finding(Json const& answer) const override {
    bool const failed = answer.value("converged", Json()) == false;
    double const residual = number_in(answer, "residual");
    if (std::isnan(residual)) return {"", failed};
    double const sweeps = number_in(answer, "total_iterations");
    double const error = number_in(answer, "error_estimate");
    double const variation = number_in(answer, "variation");
    char const* ending = failed ? "did not converge" : "converged";
    if (!failed && answer.value("near_solution", Json()) == false) ending = "met its tolerance too early";
    if (!answer.contains("converged")) ending = "ran without a tolerance";
    if (answer.contains("finished")) ending = "has not finished";
    auto sentence = fmt::format("Jacobi {}: after {:.0f} sweep{} the residual is {:.3g}.", ending, sweeps,
                                sweeps == 1 ? "" : "s", residual);
    if (!std::isnan(error))
      sentence +=
          fmt::format(" The field, whose values span {:.3g}, is within {:.3g} of the solution.", variation, error);
    return {sentence, failed};
  }

  void draw(report::Page& page, io::hdf5::Node const& file, Json const& answer) const override {
    if (file.has("u")) page.add(report::field_chart(file["u"]));
    report::add_convergence(page, file, "sweeps", "L2 norm of a sweep's change",
                            file.has("checkpoint") ? file["checkpoint"].number_or("tolerance", 0) : 0);
    page.add(values_table(answer));
  }
};

}  // namespace

Presenter const& jacobi_presenter() {
  static JacobiPresenter const presenter;
  return presenter;
}

}  // namespace granary::app
