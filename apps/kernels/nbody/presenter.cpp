#include "apps/kernels/nbody/presenter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "apps/kernels/nbody/charts.hpp"
#include "apps/text/answer_text.hpp"

namespace granary::app {
namespace {

class NbodyPresenter : public Presenter {
 public:
  [[nodiscard]] bool recognises(Json const& answer) const override { return answer.contains("energy_start"); }

  [[nodiscard]] Finding finding(Json const& answer) const override {
    double const start = number_in(answer, "energy_start");
    double const end = number_in(answer, "energy_end");
    if (std::isnan(end)) return {};
    double const error = number_in(answer, "energy_error");
    auto const change = std::isnan(error) ? fmt::format("a change of {:.2g}", end - start)
                                          : fmt::format("a relative error of {:.2g}", error);
    return {fmt::format("In {:.0f} steps the bodies' energy went from {:.6g} to {:.6g}, {}.{}",
                        number_in(answer, "steps"), start, end, change,
                        answer.contains("finished") ? " The run has not finished." : "")};
  }

  /// An orbit can return to its energy after a large error, so the last error says too little.
  [[nodiscard]] Finding finding_in(io::hdf5::Node const& file, Json const& answer) const override {
    auto const changes = report::energy_errors(file, answer);
    auto const largest = std::max_element(changes.begin(), changes.end(),
                                          [](auto const& a, auto const& b) { return std::abs(a.y) < std::abs(b.y); });
    if (largest == changes.end() || !std::isfinite(largest->y + changes.back().y)) return finding(answer);
    return {
        fmt::format("In {:.0f} steps the largest relative error of the energy was {:.2g}, at the time {:.6g}. The last "
                    "was {:.2g}.{}",
                    number_in(answer, "steps"), std::abs(largest->y), largest->x, std::abs(changes.back().y),
                    answer.contains("finished") ? " The run has not finished." : "")};
  }

  void draw(report::Page& page, io::hdf5::Node const& file, Json const& answer) const override {
    if (file.has("position")) report::add_bodies(page, file, answer);
    page.add(values_table(answer));
  }
};

}  // namespace

Presenter const& nbody_presenter() {
  static NbodyPresenter const presenter;
  return presenter;
}

}  // namespace granary::app
