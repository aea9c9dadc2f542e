#include "apps/kernels/lu/presenter.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "apps/text/answer_text.hpp"

namespace granary::app {
namespace {

class LuPresenter : public Presenter {
 public:
  [[nodiscard]] bool recognises(Json const& answer) const override { return answer.contains("scaled_residual"); }

  [[nodiscard]] Finding finding(Json const& answer) const override {
    if (answer.value("singular", Json()) == true)
      return {"The matrix is singular, so there is no solution to trust.", true};
    return {
        fmt::format("The system was solved, with a scaled residual of {:.3g}.", number_in(answer, "scaled_residual"))};
  }
};

}  // namespace

Presenter const& lu_presenter() {
  static LuPresenter const presenter;
  return presenter;
}

}  // namespace granary::app
