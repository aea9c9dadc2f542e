#include <fmt/format.h>
#include <fmt/ranges.h>

#include <fstream>
#include <iomanip>

#include "apps/commands.hpp"
#include "apps/job/provenance.hpp"
#include "apps/report/sections.hpp"
#include "apps/study/prices.hpp"
#include "apps/study/tables.hpp"
#include "apps/text/presenter.hpp"
#include "apps/text/results_text.hpp"
#include "apps/text/terminal.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/results/output_file.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

std::string page_of(Study const& study, double limit) {
  report::Page page(limit);
  // In the order of their claim on the page's room; the answers still stand first.
  report::add_rates(page, study);
  for (auto const* presenter : all_presenters()) presenter->draw_across_files(page, study);
  report::add_ranks(page, study);
  report::add_sensors(page, study);
  page.begin("Energy and cost");
  page.add(energy_table(study), true);
  page.add(cost_table(study), true);
  page.begin("All rates");
  page.add(files_table(study), true);
  page.add(rates_table(study), true);
  page.add(node_totals_table(study), true);
  report::add_advice(page, study);
  report::add_provenance(page, study);
  report::add_answers(page, study);
  report::add_summary(page, study);
  auto files = study.paths;
  for (std::size_t k = 0; k < files.size() && files.size() > 1; ++k)
    if (study.labels[k] != files[k]) files[k] += ": " + study.labels[k];
  return page.html(fmt::format("{}", fmt::join(files, "; ")), fmt::format("Written by granary {}.", version()));
}

class Report : public Command {
 public:
  [[nodiscard]] About about() const override {
    return {"report",
            "Write one HTML page of result files: a verdict, speed-ups, break-even sizes, rooflines, ranks and answers",
            {"granary report examples/xeon-16-cores-sweep.h5 examples/h100-sweep.h5 -o report.html"}};
  }

  Flags flags() override {
    return {{"FILE", "FILE", "What commands wrote with -o; speeds are compared with the first",
             [this](Flag::Words const& words) { paths_ = words; }, 1, Flag::any_number},
            text_flag("-o,--output", "FILE", "The page (default: report.html)", output_),
            prices_flag(prices_),
            real_flag("--max-size", "MB", "Of the page; the bins of fits are merged until they fit (default: 25)",
                      megabytes_, report::Page::least_limit / 1e6)};
  }

  Status execute(Invocation const& invocation) override {
    std::string const output = output_.value_or("report.html");
    // Anything but an earlier page is more likely an input that followed -o by mistake.
    std::string word;
    bool const named_page = output.ends_with(".html") && !io::hdf5::is_hdf5(output);
    if (!named_page && std::filesystem::is_regular_file(output) && std::ifstream(output) >> std::setw(10) >> word &&
        io::lower_case(word) != "<!doctype")
      throw InputError(
          fmt::format("{}: the page would replace this file, which is no page; give -o another name", output));
    auto const study = Study::read(paths_, prices_);
    if (!invocation.prints) return done;
    for (std::size_t file = 1; file < paths_.size(); ++file)
      if (!study.shares_a_rate(file))
        Terminal(true).warn(fmt::format("{} and {} have no rate in common, so they are shown but not compared",
                                        paths_[0], paths_[file]));
    auto const html = page_of(study, megabytes_ ? *megabytes_ * 1e6 : report::Page::usual_limit);
    io::write_text_file(output, html);
    print(fmt::format("Wrote {} ({}).\n", output, runtime::bytes_text(static_cast<double>(html.size()))));
    return done;
  }

 private:
  std::vector<std::string> paths_;
  std::optional<std::string> output_;
  std::vector<double> prices_;
  std::optional<double> megabytes_;
};

}  // namespace

std::unique_ptr<Command> report_command() {
  return std::make_unique<Report>();
}

}  // namespace granary::app
