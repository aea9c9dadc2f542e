#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "apps/report/sections.hpp"
#include "apps/text/answer_text.hpp"
#include "apps/text/presenter.hpp"
#include "apps/text/results_text.hpp"
#include "io/results/results.hpp"

namespace granary::app::report {
namespace {

using Tone = Page::Tone;

/// The kernels that a suite could not run.
void add_omissions(Page& page, Json const& answer, std::string const& whose) {
  for (auto const& [kind, tone] : {std::pair{"failed", Tone::bad}, {"skipped", Tone::plain}}) {
    if (!answer.contains(kind) || !answer[kind].is_object()) continue;
    for (auto const& [kernel, why] : answer[kind].items())
      page.conclude(tone, fmt::format("{}{} {}: {}.", whose, kernel, kind, value_text(why)));
  }
}

void add_answer(Page& page, std::string const& path, Json const& answer, std::string const& whose) {
  io::hdf5::Node const file = io::open_input(path);
  // The answer says whose output this is. An output that replaced its input may also hold what other commands wrote.
  Presenter const& presenter = presenter_of(answer);
  Finding const finding = presenter.finding(answer);
  if (!finding.sentence.empty()) page.conclude(finding.failed ? Tone::bad : Tone::main, whose + finding.sentence);
  if (file.has("checkpoint") && file["checkpoint"].number_or("remaining", 0) > 0)
    page.conclude(Tone::main, fmt::format("{}This is a checkpoint of an unfinished run, after {:.0f} steps.", whose,
                                          file["checkpoint"].number_or("done", 0)));
  if (!page.full()) presenter.draw(page, file, answer);
}

}  // namespace

void add_answers(Page& page, Study const& study) {
  bool const several = study.files.size() > 1;
  for (std::size_t file = 0; file < study.files.size(); ++file) {
    Json const answer = stored_answer(study.files[file]);
    std::string const whose = several ? study.paths[file] + ": " : "";
    add_omissions(page, answer, whose);
    page.begin(several ? "The answer in " + study.paths[file] : "The answer", true);
    add_answer(page, study.paths[file], answer, whose);
  }
}

}  // namespace granary::app::report
