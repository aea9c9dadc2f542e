#include "apps/kernels/poisson/presenter.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "apps/kernels/jacobi/charts.hpp"
#include "apps/text/answer_text.hpp"

namespace granary::app {
namespace {

class PoissonPresenter : public Presenter {
 public:
  [[nodiscard]] bool recognises(Json const& answer) const override { return answer.contains("setup_seconds"); }

  [[nodiscard]] Finding finding(Json const& answer) const override {
    bool const failed = answer.value("converged", Json()) == false;
    return {
        fmt::format("The Poisson solve {}: after {:.0f} iterations the residual is {:.3g}. The field, from {:.6g} to "
                    "{:.6g}, is within about {:.2g} of the solution.",
                    failed ? "did not converge" : "converged", number_in(answer, "iterations"),
                    number_in(answer, "residual"), number_in(answer, "lowest"), number_in(answer, "highest"),
                    number_in(answer, "error_estimate")),
        failed};
  }

  void draw(report::Page& page, io::hdf5::Node const& file, Json const& answer) const override {
    if (file.has("u")) page.add(report::field_chart(file["u"]));
    report::add_convergence(page, file, "iterations", "residual, over that at the start",
                            number_in(answer, "tolerance"));
    page.add(values_table(answer));
  }
};

}  // namespace

Presenter const& poisson_presenter() {
  static PoissonPresenter const presenter;
  return presenter;
}

}  // namespace granary::app
