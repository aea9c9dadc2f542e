#include "apps/text/presenter.hpp"

#include <nlohmann/json.hpp>

#include "apps/report/page.hpp"
#include "apps/text/answer_text.hpp"
#include "apps/text/results_text.hpp"

namespace granary::app {
namespace {

class PlainPresenter : public Presenter {
 public:
  [[nodiscard]] bool recognises(Json const& /*answer*/) const override { return true; }
};

}  // namespace

std::string Presenter::text(Json const& answer) const {
  return values_text(value_rows(answer));
}

std::string Presenter::csv(io::Results const& results, Json const& answer) const {
  return rates_csv(results, answer_cells(answer));
}

io::Remarks Presenter::implied_remarks(Json const& answer) const {
  Finding const found = finding(answer);
  if (!found.failed) return {};
  return {.failures = {found.sentence.empty() ? "the answer cannot be trusted" : found.sentence}};
}

void Presenter::draw(report::Page& page, io::hdf5::Node const& /*file*/, Json const& answer) const {
  page.add(values_table(answer));
}

Presenter const& presenter_of(Json const& answer) {
  static std::vector<Presenter const*> const presenters = all_presenters();
  for (auto const* presenter : presenters)
    if (presenter->recognises(answer)) return *presenter;
  static PlainPresenter const plain;
  return plain;
}

}  // namespace granary::app
