#include <fmt/format.h>

#include <cmath>

#include "apps/commands.hpp"
#include "apps/comparison.hpp"
#include "apps/output.hpp"
#include "apps/table.hpp"
#include "apps/terminal.hpp"
#include "io/detail/text.hpp"

namespace granary::app {
namespace {

class Compare : public Command {
 public:
  [[nodiscard]] About about() const override {
    return {"compare",
            "Print the rates of result files side by side, with speed-ups over the first",
            {"granary compare examples/epyc-2-cores.h5 examples/h100.h5"}};
  }

  Flags flags() override {
    return {{"FILE", "FILE", "The base, and one or more files to compare with it",
             [this](Flag::Words const& words) { paths_ = words; }, 2, Flag::any_number},
            real_flag("--fail-below", "RATIO",
                      "Exit with 1 if a rate is missing, unverified, or in all samples below this part of the base's",
                      fail_below_, 0),
            switch_flag("--json", "Print one JSON object", json_)};
  }

  Status execute(Invocation const& invocation) override {
    for (auto const& path : paths_) files_.push_back(io::read_results(path));
    rows_ = line_up(files_);
    for (std::size_t file = 1; file < files_.size(); ++file)
      if (std::none_of(rows_.begin(), rows_.end(),
                       [&](auto const& row) { return row.figures[0] && row.figures[file]; }))
        throw InputError(fmt::format("{} and {} have no rate in common", paths_[0], paths_[file]));
    if (invocation.prints) print(json_ ? as_json() : as_text());

    Status status = done;
    for (auto const& row : rows_)
      for (std::size_t file = 1; file < files_.size() && fail_below_; ++file) {
        if (!row.falls_below(file, *fail_below_)) continue;
        auto const what = std::isnan(row.speedup(file)) ? "missing or unverified"
                                                        : fmt::format("at {:.3f} of the base", row.speedup(file));
        Terminal(invocation.prints).complain(fmt::format("{}: {} is {}", paths_[file], io::excerpt(row.name), what));
        status = untrusted;
      }
    return status;
  }

 private:
  [[nodiscard]] std::string label(std::size_t file) const {
    return file == 0 ? "base" : files_.size() == 2 ? "other" : fmt::format("other{}", file);
  }

  [[nodiscard]] std::string as_text() const {
    std::vector<Row> legend;
    std::vector<Row> table{{"name", "unit"}};
    std::string alignment = "ll";
    for (std::size_t file = 0; file < files_.size(); ++file) {
      legend.push_back({label(file), paths_[file], machine_text(files_[file].provenance)});
      table[0].insert(table[0].end(), {label(file), "spread", file > 0 ? "speed-up" : ""});
      alignment += "rrr";
    }
    for (auto const& row : rows_) {
      Row& cells = table.emplace_back(Row{row.name, row.unit});
      std::vector<std::string> notes;
      for (std::size_t file = 0; file < files_.size(); ++file) {
        auto const& figure = row.figures[file];
        bool const known = figure && !std::isnan(figure->value);
        double const speedup = row.speedup(file);
        cells.push_back(known ? rate_text(figure->value) : figure ? "FAILED" : "-");
        cells.push_back(known ? fmt::format("{:.1f}%", 100 * figure->spread()) : "");
        cells.push_back(file == 0 || std::isnan(speedup) ? ""
                                                         : fmt::format("{:.{}f}x", speedup,
                                                                       speedup < 0.1  ? 4
                                                                       : speedup < 10 ? 2
                                                                                      : 1));
        if (!row.difference(file).empty()) notes.push_back(fmt::format("{} has {}", label(file), row.difference(file)));
      }
      cells.push_back(fmt::format("{}", fmt::join(notes, "; ")));
    }
    return table_text(legend, "lll") + '\n' + table_text(table, alignment + 'l');
  }

  [[nodiscard]] std::string as_json() const {
    Json rates = Json::array();
    for (auto const& row : rows_) {
      Json figures = Json::array();
      for (std::size_t file = 0; file < files_.size(); ++file) {
        auto const& f = row.figures[file];
        figures.push_back(!f ? Json()
                             : Json{{"value", f->value},
                                    {"spread", f->spread()},
                                    {"size", f->size},
                                    {"precision", f->precision},
                                    {"speedup", row.speedup(file)}});
      }
      rates.push_back({{"name", row.name}, {"unit", row.unit}, {"figures", figures}});
    }
    return json_text({{"files", paths_}, {"rates", rates}}, 2) + '\n';
  }

  std::vector<std::string> paths_;
  std::optional<double> fail_below_;
  bool json_ = false;
  std::vector<io::Results> files_;
  std::vector<Comparison> rows_;
};

}  // namespace

std::unique_ptr<Command> compare_command() {
  return std::make_unique<Compare>();
}

}  // namespace granary::app
