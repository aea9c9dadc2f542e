#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "apps/report/sections.hpp"
#include "apps/text/answer_text.hpp"
#include "apps/text/presenter.hpp"
#include "apps/text/remarks.hpp"
#include "apps/text/results_text.hpp"
#include "io/results/results.hpp"
#include "io/text/text.hpp"

namespace granary::app::report {
namespace {

using Tone = Page::Tone;

/// The first failures and warnings stand in the verdict, and the others in the answer's section.
void add_remarks(Page& page, io::Remarks const& remarks, std::string const& whose) {
  constexpr std::size_t most_in_verdict = 5;
  auto const add = [&](std::vector<std::string> const& lines, char const* kind, Tone tone) {
    for (std::size_t k = 0; k < lines.size(); ++k) {
      auto const sentence = fmt::format("{}: {}", kind, io::excerpt(lines[k], 5000));
      if (k < most_in_verdict) {
        page.conclude(tone, whose + sentence);
      } else {
        page.say(sentence);
      }
    }
    if (lines.size() > most_in_verdict)
      page.conclude(tone, fmt::format("{}{} more stand with the answer.", whose, lines.size() - most_in_verdict));
  };
  add(remarks.failures, "Failed", Tone::bad);
  add(remarks.warnings, "Warning", Tone::warning);
}

void add_answer(Page& page, std::string const& path, io::Results const& results, std::string const& whose) {
  Json const answer = stored_answer(results);
  io::hdf5::Node const file = io::open_input(path);
  // The answer says whose output this is. An output that replaced its input may also hold what other commands wrote.
  Presenter const& presenter = presenter_of(answer);
  Finding const finding = presenter.finding_in(file, answer);
  io::Remarks remarks = remarks_of(results);
  // In format 1, the finding may itself be the failure.
  bool const finding_is_failure = std::erase(remarks.failures, finding.sentence) > 0;
  if (finding_is_failure) page.conclude(Tone::bad, whose + finding.sentence);
  add_remarks(page, remarks, whose);
  if (!finding.sentence.empty() && !finding_is_failure)
    page.conclude(remarks.failures.empty() ? Tone::main : Tone::plain, whose + finding.sentence);
  if (file.has("checkpoint") && file["checkpoint"].number_or("remaining", 0) > 0)
    page.conclude(Tone::main, fmt::format("{}This is a checkpoint of an unfinished run, after {:.0f} steps.", whose,
                                          file["checkpoint"].number_or("done", 0)));
  if (!page.full()) presenter.draw(page, file, answer);
}

}  // namespace

void add_answers(Page& page, Study const& study) {
  bool const several = study.files.size() > 1;
  for (std::size_t file = 0; file < study.files.size(); ++file) {
    std::string const whose = several ? study.paths[file] + ": " : "";
    page.begin(several ? "The answer in " + study.paths[file] : "The answer", true);
    add_answer(page, study.paths[file], study.files[file], whose);
  }
}

void add_advice(Page& page, Study const& study) {
  page.begin("Advice on measuring");
  for (std::size_t file = 0; file < study.files.size(); ++file)
    for (auto const& advice : remarks_of(study.files[file]).advice)
      page.say(fmt::format("{}Advice: {}", study.files.size() > 1 ? study.paths[file] + ": " : "", advice));
}

}  // namespace granary::app::report
