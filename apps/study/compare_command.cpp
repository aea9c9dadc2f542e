#include <fmt/format.h>

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <set>

#include "apps/commands.hpp"
#include "apps/study/tables.hpp"
#include "apps/text/answer_text.hpp"
#include "apps/text/results_text.hpp"
#include "apps/text/terminal.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

std::string as_text(Study const& study) {
  auto const files = files_table(study);
  std::string text = table_text(files.rows, files.alignment);
  for (auto const make : {rates_table, break_even_table, roofline_table, differences_table})
    text += table_text(make(study));
  return text;
}

std::string as_markdown(Study const& study) {
  std::string text;
  for (auto const make : {files_table, rates_table, break_even_table, roofline_table, differences_table})
    text += table_markdown(make(study));
  return text.substr(1);
}

std::string as_csv(Study const& study) {
  std::string text = csv_line(
      {"name", "file", "size", "precision", "value", "unit", "spread", "speedup", "job_seconds", "end_to_end_seconds"});
  for (auto const& row : study.rows)
    for (std::size_t file = 0; file < study.files.size(); ++file) {
      auto const& f = row.figures[file];
      if (!f) continue;
      auto const& m = f->typical;
      text += csv_line({row.name, study.paths[file], m.size, m.precision, exact_text(f->value), row.unit,
                        exact_text(f->spread()), exact_text(row.speedup(file)),
                        f->swept() ? exact_text(m.cost.job_seconds) : "",
                        f->swept() ? exact_text(m.cost.end_to_end_seconds()) : ""});
    }
  return text;
}

Json break_even_json(BreakEven const& found, std::size_t file) {
  using Kind = BreakEven::Kind;
  if (found.kind == Kind::no_common_size) return nullptr;
  return {{"size", found.count},
          {"between", found.kind == Kind::crossing ? Json::array({found.below, found.above}) : Json()},
          {"range", Json::array({found.smallest, found.largest})},
          {"winner", found.kind == Kind::level ? Json() : Json(found.other_wins ? file : 0)},
          {"speedup", found.speedup}};
}

Json sweep_json(SweptRate const& rate) {
  Json break_even = Json::array();
  Json roofline = Json::array();
  for (std::size_t file = 0; file < rate.files.size(); ++file) {
    auto const& own = rate.files[file];
    break_even.push_back(file == 0 ? Json()
                                   : Json{{"kernel", break_even_json(own.kernel_alone, file)},
                                          {"with_transfers", break_even_json(own.with_transfers, file)}});
    auto const& point = own.roofline;
    roofline.push_back(!point ? Json()
                              : Json{{"share", point->share},
                                     {"size", point->size},
                                     {"intensity", point->intensity},
                                     {"gflops", point->gflops},
                                     {"bound", point->memory_bound ? "memory" : "arithmetic"}});
  }
  return {{"name", rate.name},        {"job", rate.job},      {"counted", rate.counted},
          {"break_even", break_even}, {"roofline", roofline}, {"portability", rate.portability()}};
}

std::string as_json(Study const& study) {
  Json rates = Json::array();
  Json sweeps = Json::array();
  Json differences = Json::object();
  for (auto const& row : study.rows) {
    Json figures = Json::array();
    for (std::size_t file = 0; file < study.files.size(); ++file) {
      auto const& f = row.figures[file];
      figures.push_back(!f ? Json()
                           : Json{{"value", f->value},
                                  {"spread", f->spread()},
                                  {"size", f->typical.size},
                                  {"precision", f->typical.precision},
                                  {"speedup", row.speedup(file)}});
    }
    rates.push_back({{"name", row.name}, {"unit", row.unit}, {"figures", figures}});
  }
  for (auto const& rate : study.sweeps) sweeps.push_back(sweep_json(rate));
  for (auto const& [name, values] : study.differences()) differences[name] = values;
  return json_text({{"files", study.paths}, {"rates", rates}, {"sweeps", sweeps}, {"differences", differences}}, 2) +
         '\n';
}

std::string shortfall(Comparison const& row, std::size_t file) {
  auto const& figure = row.figures[file];
  if (!figure) return "missing";
  if (std::isnan(figure->value)) return "unverified";
  auto text =
      fmt::format("at {:.3f} of the base, and at most {:.3f} given the noise", row.speedup(file), row.best_case(file));
  if (!row.difference(file).empty()) text += "; it has " + row.difference(file);
  if (auto const& shape = row.figures[0]->typical.shape; shape != figure->typical.shape)
    text += fmt::format("; its shape is {}, not {}", figure->typical.shape, shape);
  return text;
}

/// A gate that passes says little if the noise could hide a real slowdown.
void warn_of_noise(Study const& study, std::size_t file, double ratio, Terminal& terminal) {
  std::set<std::string> blunt;
  for (auto const& row : study.rows)
    if (row.best_case(file) / row.speedup(file) > 1 / 0.85 && !row.falls_below(file, ratio)) blunt.insert(row.name);
  if (!blunt.empty())
    terminal.warn(io::excerpt(
        fmt::format("{}: noise could hide a further drop of over 15% in {}", study.paths[file], fmt::join(blunt, ", ")),
        2000));
}

/// Says which rates fall below the ratio, and what may be the cause.
Status gate(Study const& study, double ratio, Terminal& terminal) {
  Status status = done;
  for (auto const& row : study.rows)
    if (auto const& base = row.figures[0]; base && std::isnan(base->value)) {
      terminal.complain(
          io::excerpt(fmt::format("{}: {} is unverified in the base ({}), so nothing can be held against it",
                                  study.paths[0], row.name, base->typical.size),
                      2000));
      status = untrusted;
    }
  for (std::size_t file = 1; file < study.files.size(); ++file) {
    auto const complain = [&](std::string const& text) {
      terminal.complain(io::excerpt(study.paths[file] + ": " + text, 2000));
    };
    warn_of_noise(study, file, ratio, terminal);
    bool failed = false;
    for (auto const& row : study.rows) {
      if (!row.falls_below(file, ratio)) continue;
      auto const& problem = row.first().typical;
      complain(fmt::format("{} is {} ({}, {})", row.name, shortfall(row, file), problem.size, problem.precision));
      failed = true;
    }
    auto answer = stored_answer(study.files[file]);
    for (auto const& ending : answer["ended_by"].items())
      if (ending.value() == "failure") {
        complain(fmt::format("the sweep of {} ended in a failure", ending.key()));
        failed = true;
      }
    if (!failed) continue;
    std::vector<std::string> causes;
    for (auto const& [name, values] : study.differences())
      if (values[file] != values[0]) causes.push_back(name);
    complain(causes.empty() ? "its provenance is the same as the base's"
                            : fmt::format("its provenance differs from the base's in: {}", fmt::join(causes, ", ")));
    status = untrusted;
  }
  return status;
}

class Compare : public Command {
 public:
  [[nodiscard]] About about() const override {
    return {"compare",
            "Print the rates of result files side by side, with speed-ups over the first and sweeps' break-even sizes",
            {"granary compare examples/epyc-2-cores.h5 examples/h100.h5",
             "granary compare examples/epyc-2-cores-sweep.h5 examples/h100-sweep.h5 --markdown"}};
  }

  Flags flags() override {
    return {{"FILE", "FILE", "The base, and one or more files to compare with it",
             [this](Flag::Words const& words) { paths_ = words; }, 2, Flag::any_number},
            real_flag(
                "--fail-below", "RATIO",
                "Exit with 1 if a rate is missing, unverified, or below this part of the base's by more than the noise",
                fail_below_, 0),
            switch_flag("--json", "Print one JSON object", json_),
            switch_flag("--csv", "Print a row of CSV for each rate of each file", csv_),
            switch_flag("--markdown", "Print the tables in Markdown, for a ticket or a user guide", markdown_)};
  }

  Status execute(Invocation const& invocation) override {
    if ((json_ && csv_) || (markdown_ && (json_ || csv_)))
      throw InputError("give only one of --json, --csv and --markdown");
    auto const study = Study::read(paths_);
    for (std::size_t file = 1; file < paths_.size(); ++file)
      if (!study.shares_a_rate(file))
        throw InputError(fmt::format("{} and {} have no rate in common", paths_[0], paths_[file]));
    auto format = &as_text;
    if (json_) format = &as_json;
    if (csv_) format = &as_csv;
    if (markdown_) format = &as_markdown;
    if (invocation.prints) print(format(study));
    Terminal terminal(invocation.prints);
    return fail_below_ ? gate(study, *fail_below_, terminal) : done;
  }

 private:
  std::vector<std::string> paths_;
  std::optional<double> fail_below_;
  bool json_ = false, csv_ = false, markdown_ = false;
};

}  // namespace

std::unique_ptr<Command> compare_command() {
  return std::make_unique<Compare>();
}

}  // namespace granary::app
