#include "apps/commands.hpp"
#include "apps/text/remarks.hpp"
#include "apps/text/results_text.hpp"
#include "apps/text/terminal.hpp"

namespace granary::app {
namespace {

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
                   : results_text(results) + advice_text(remarks_of(results)) + provenance_text(results.provenance));
    // CSV has no room for them.
    if (csv_) Terminal(invocation.prints).repeat(remarks_of(results));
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
