#include "apps/commands.hpp"
#include "apps/output.hpp"
#include "apps/table.hpp"

namespace granary::app {
namespace {

std::string provenance_text(io::Provenance const& provenance) {
  std::vector<Row> facts;
  for (auto const& [name, value] : provenance.run) facts.push_back({name, value});
  std::vector<Row> ranks{{"rank", "host", "device", "uuid", "threads", "binding"}};
  for (auto const& rank : provenance.ranks) {
    Row row = ranks.front();
    for (auto& cell : row) cell = cell == "rank" ? std::to_string(ranks.size() - 1) : fact(rank, cell);
    ranks.push_back(row);
  }
  return '\n' + table_text(facts, "ll") + '\n' + table_text(ranks, "rlllrl");
}

class Show : public Command {
 public:
  [[nodiscard]] About about() const override {
    return {"show", "Print a result file", {"granary show examples/h100.h5"}};
  }

  Flags flags() override {
    return {text_flag("FILE", "FILE", "What a command wrote with -o", path_),
            switch_flag("--json", "Print one JSON object", json_),
            switch_flag("--csv", "Print a row of CSV for each rate", csv_)};
  }

  Status execute(Invocation const& invocation) override {
    if (json_ && csv_) throw InputError("give either --json or --csv");
    auto const results = io::read_results(*path_);
    if (invocation.prints)
      print(json_  ? results_json(results)
            : csv_ ? results_csv(results)
                   : results_text(results) + provenance_text(results.provenance));
    return done;
  }

 private:
  std::optional<std::string> path_;
  bool json_ = false;
  bool csv_ = false;
};

}  // namespace

std::unique_ptr<Command> show_command() {
  return std::make_unique<Show>();
}

}  // namespace granary::app
