// For libFuzzer: gives its input to every reader of muSR data, and to the .msr parser and the preparation behind it.
#include <granary/error.hpp>

#include "core/musr/host/run_model.hpp"
#include "io/musr/data_formats.hpp"
#include "io/musr/msr_file.hpp"

namespace {

using namespace granary;

musr::RunData const& some_data() {
  static musr::RunData const data = [] {
    musr::RunData made{1.25};
    for (Index k = 1; k <= 4; ++k) made.histograms[k] = {std::vector<double>(700 - k, static_cast<double>(k - 1)), 50};
    made.columns = {{"x", {1, 2, 3, 2}}, {"y", {4, 5, 6, 7}}};
    return made;
  }();
  return data;
}

void prepare(std::string_view text) {
  auto const setup = io::parse_msr(std::string(text)).setup;
  for (auto const& run : setup.runs) {
    auto const spectrum = musr::prepare(setup, run, std::vector(run.sources.size(), &some_data()));
    auto const selection = musr::select(spectrum, run.range.value_or(musr::Range()));
    if (selection.first < 0 || selection.first + selection.count > std::ssize(spectrum.y)) std::abort();
    musr::model_of(setup, run, spectrum.constants);
  }
}

/// A refusal is a right answer.
template <class Work>
void attempt(Work const& work) {
  try {
    work();
  } catch (InputError const&) {
    return;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(char const* bytes, std::size_t size) {
  std::string_view const input(bytes, size);
  for (auto const read :
       {io::parse_psi, io::parse_mud, io::parse_musr_root, io::parse_wkm, io::parse_ascii, io::parse_dat})
    attempt([&] { io::require_sensible(read(input)); });
  attempt([&] { prepare(input); });
  return 0;
}
