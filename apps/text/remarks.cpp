#include "apps/text/remarks.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "apps/text/presenter.hpp"
#include "apps/text/results_text.hpp"
#include "io/text/text.hpp"

namespace granary::app {

std::vector<std::string> verification_failures(std::vector<Measurement> const& rates, std::size_t ranks) {
  std::vector<std::string> failures;
  for (auto const& rate : rates) {
    if (rate.verified()) continue;
    auto const where = ranks > 1 && rate.rank != Measurement::all_ranks ? fmt::format(" on rank {}", rate.rank) : "";
    failures.push_back(fmt::format("{} failed verification{}: the error is {:.3g}, and {:.3g} is allowed", rate.name,
                                   where, rate.error, rate.tolerance));
  }
  return failures;
}

io::Remarks remarks_of(io::Results const& results) {
  if (results.remarks) return *results.remarks;
  Json const answer = stored_answer(results);
  io::Remarks remarks = presenter_of(answer).implied_remarks(answer);
  for (auto& failure : verification_failures(results.measurements, results.provenance.ranks.size()))
    remarks.failures.push_back(std::move(failure));
  return remarks;
}

std::string remarks_text(io::Remarks const& remarks) {
  std::string text;
  auto const add = [&](char const* kind, std::vector<std::string> const& lines) {
    for (auto const& line : lines) text += fmt::format("{}: {}\n", kind, io::excerpt(line, line.size()));
  };
  add("FAILED", remarks.failures);
  add("warning", remarks.warnings);
  add("advice", remarks.advice);
  return text.empty() ? "" : '\n' + text;
}

}  // namespace granary::app
