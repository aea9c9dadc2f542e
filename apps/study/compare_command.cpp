#include <fmt/format.h>

#include "apps/commands.hpp"
#include "apps/study/compare_data.hpp"
#include "apps/study/gate_text.hpp"
#include "apps/study/prices.hpp"
#include "apps/study/speedups.hpp"
#include "apps/study/tables.hpp"
#include "apps/text/results_text.hpp"
#include "apps/text/terminal.hpp"

namespace granary::app {
namespace {

std::vector<Table> tables_of(Study const& study, std::optional<Gate> const& gate) {
  return {gate ? rates_table(study, gate_marks(*gate)) : rates_table(study),
          node_totals_table(study),
          energy_table(study),
          cost_table(study),
          break_even_table(study),
          roofline_table(study),
          differences_table(study)};
}

/// The gate's reasons go to standard error.
std::string as_text(Study const& study, std::optional<Gate> const& gate) {
  auto const files = files_table(study);
  std::string text = table_text(files.rows, files.alignment);
  for (std::size_t file = 1; file < study.files.size(); ++file) {
    text += table_text(speedup_table(study, file));
    for (auto const& note : speedup_notes(study, file)) text += note + '\n';
  }
  for (auto const& table : tables_of(study, gate)) text += table_text(table);
  return gate ? fmt::format("{}\n{}\n", text, gate_sentence(*gate)) : text;
}

std::string as_markdown(Study const& study, std::optional<Gate> const& gate) {
  std::string text;
  if (gate) {
    Table remarks{"", {gate->passed() ? "warnings" : "reasons"}, "l"};
    for (auto const& line : gate_complaints(*gate)) remarks.rows.push_back({line});
    for (auto const& line : gate->warnings) remarks.rows.push_back({"warning: " + line});
    text = fmt::format("\n**{}**\n{}", gate_sentence(*gate), table_markdown(remarks));
  }
  text += table_markdown(files_table(study));
  for (std::size_t file = 1; file < study.files.size(); ++file) {
    text += table_markdown(speedup_table(study, file));
    for (auto const& note : speedup_notes(study, file)) text += '\n' + markdown_text(note) + '\n';
  }
  for (auto const& table : tables_of(study, gate)) text += table_markdown(table);
  return text.substr(1);
}

class Compare : public Command {
 public:
  [[nodiscard]] About about() const override {
    return {"compare",
            "Print the rates of result files side by side, with speed-ups over the first and sweeps' break-even sizes",
            {"granary compare examples/xeon-16-cores.h5 examples/h100.h5",
             "granary compare examples/xeon-16-cores-sweep.h5 examples/h100-sweep.h5 --markdown"}};
  }

  Flags flags() override {
    return {{"FILE", "FILE", "The base, and one or more files to compare with it",
             [this](Flag::Words const& words) { paths_ = words; }, 2, Flag::any_number},
            real_flag("--fail-below", "RATIO",
                      "Exit with 1 if a rate of any rank is missing, unverified, or below this part of the base's by "
                      "more than the noise, over the run or in its late rounds",
                      fail_below_, 0),
            prices_flag(prices_),
            switch_flag("--json", "Print one JSON object", json_),
            switch_flag("--csv", "Print a row of CSV for each rate of each file", csv_),
            switch_flag("--markdown", "Print the tables in Markdown, for a ticket or a user guide", markdown_)};
  }

  Status execute(Invocation const& invocation) override {
    if ((json_ && csv_) || (markdown_ && (json_ || csv_)))
      throw InputError("give only one of --json, --csv and --markdown");
    auto const study = Study::read(paths_, prices_);
    for (std::size_t file = 1; file < paths_.size(); ++file)
      if (!study.shares_a_rate(file))
        throw InputError(fmt::format("{} and {} have no rate in common", paths_[0], paths_[file]));
    auto const gate = fail_below_ ? std::optional(apply_gate(study, *fail_below_)) : std::nullopt;
    if (invocation.prints)
      print(json_       ? study_json(study, gate)
            : csv_      ? study_csv(study)
            : markdown_ ? as_markdown(study, gate)
                        : as_text(study, gate));
    if (!gate) return done;
    Terminal terminal(invocation.prints);
    for (auto const& line : gate->warnings) terminal.warn(line);
    for (auto const& line : gate_complaints(*gate)) terminal.complain(line);
    return gate->passed() ? done : untrusted;
  }

 private:
  std::vector<std::string> paths_;
  std::vector<double> prices_;
  std::optional<double> fail_below_;
  bool json_ = false, csv_ = false, markdown_ = false;
};

}  // namespace

std::unique_ptr<Command> compare_command() {
  return std::make_unique<Compare>();
}

}  // namespace granary::app
