// For libFuzzer: gives its input to the parser that the variable GRANARY_FUZZ_PARSER names, and to what prepares a
// computation from the result. It works in a folder that seeds.py has filled.
#include <sys/mman.h>

#include <cstdlib>
#include <fstream>
#include <granary/io.hpp>
#include <map>

#include "core/fit/host/formula.hpp"
#include "core/musr/host/run_model.hpp"
#include "io/amplitude/cfg_file.hpp"
#include "io/amplitude/integrals_file.hpp"
#include "io/fit/fit_file.hpp"
#include "io/fit/function_file.hpp"
#include "io/fit/spectrum_files.hpp"
#include "io/lu/matrix_file.hpp"
#include "io/musr/data_formats.hpp"
#include "io/musr/msr_template.hpp"
#include "io/nbody/body_table.hpp"
#include "io/wilson/chroma.hpp"
#include "io/wilson/field_file.hpp"

namespace {

using namespace granary;

/// A refusal is a right answer.
template <class Work>
void attempt(Work const& work) {
  try {
    work();
  } catch (InputError const&) {
    return;
  }
}

/// For the readers that take a path. The file is in memory, since a disk would take most of the time.
std::string as_file(std::string_view bytes) {
  static std::string const path = "/proc/self/fd/" + std::to_string(memfd_create("input", 0));
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

void formula(std::string_view text) {
  fit::Formula const parsed{std::string(text)};
  // A table, or an integral within another, takes too long for each input.
  if (parsed.quadrature_points(0) > 100) return;
  for (auto const& term : parsed.terms())
    if (term.kind == fit::Formula::Term::Kind::table) return;
  std::vector<double> const x{-1, 0, 2.5};
  if (parsed.evaluate(x, std::vector(parsed.parameters().size(), 1.5)).size() != x.size()) std::abort();
}

void columns(std::string_view text) {
  auto const path = as_file(text);
  for (auto const& options : {io::ColumnOptions(), io::ColumnOptions{{"x", "y", "3"}, 1, ','}})
    attempt([&] {
      auto const read = io::read_columns(path, options);
      for (auto const& column : read.values)
        if (column.size() != read.lines.size()) std::abort();
    });
}

void functions(std::string_view text) {
  static_cast<void>(io::parse_functions(text).appended_to("a * Bell(s) + ExpRlx(1, b)"));
}

template <auto Reader>
void spectrum(std::string_view bytes) {
  auto const path = as_file(bytes);
  for (bool const is_unusual : {false, true})
    attempt([&] {
      auto const limit = [](double rows, double points) {
        if (std::max(rows, 1.0) * points > 1e5) throw InputError("too large");
      };
      io::FitFile file = Reader(path, io::FitFileOptions{.allows_missing = is_unusual,
                                                         .is_calibrated = is_unusual,
                                                         .histogram = is_unusual ? "h" : "",
                                                         .formula_has_y = is_unusual,
                                                         .before_allocating = limit});
      auto const& set = file.problem.sets.front();
      if (std::ssize(set.y) != std::max<Index>(file.rows, 1) * std::ssize(set.x)) std::abort();
      file.choice = {{"1:"}, is_unusual, true};
      io::choose_points(file);
    });
}

void matrix_market(std::string_view text) {
  auto const matrix = io::read_matrix_market(as_file(text), [](Index order) {
    if (order > 300) throw InputError("too large");
  });
  if (std::ssize(matrix.entries) != matrix.n * matrix.n) std::abort();
}

void npy(std::string_view bytes) {
  auto const path = as_file(bytes);
  for (bool const by_tiles : {false, true}) {
    auto const file = io::read_system({path, io::RightHandSideFile{path}, by_tiles}, [](Index order, Index /*sides*/) {
      if (order > 300) throw InputError("too large");
    });
    if (std::ssize(lu::row_sums(file.system)) != file.system.n) std::abort();
  }
}

void bodies(std::string_view text) {
  auto const state = io::read_body_table(as_file(text), {});
  if (state.position.size() != 3 * state.mass.size()) std::abort();
}

void cfg(std::string_view text) {
  io::amptools::read_cfg(as_file(text));
}

void integrals(std::string_view text) {
  static auto const reaction = io::amptools::read_cfg("dalitz.cfg").model.reactions.front();
  io::amptools::read_integrals(as_file(text), reaction);
}

void gauge_field(std::string_view bytes) {
  static wilson::Partition const partition({.extents = {2, 2, 2, 2}}, 1);
  io::read_sites(runtime::Ranks(), io::read_gauge_header(as_file(bytes), partition.extents()), partition.sites(0),
                 [](auto, auto) {});
}

void propagator(std::string_view bytes) {
  static wilson::Partition const partition({.extents = {2, 2, 2, 2}}, 1);
  auto const header = io::read_propagator_header(as_file(bytes), partition.extents());
  io::Quark::from_record(io::Xml::parse(header.record, "the record"), partition.extents());
  io::read_sites(runtime::Ranks(), header, partition.sites(0), [](auto, auto) {});
}

void chroma(std::string_view text) {
  io::read_chroma_input(as_file(text));
}

template <auto... Parsers>
void run_data(std::string_view bytes) {
  (attempt([&] { io::require_sensible(Parsers(bytes)); }), ...);
}

musr::RunData const& some_data() {
  static musr::RunData const data = [] {
    musr::RunData made{1.25};
    for (Index k = 1; k <= 4; ++k) made.histograms[k] = {std::vector<double>(700 - k, static_cast<double>(k - 1)), 50};
    made.columns = {{"x", {1, 2, 3, 2}}, {"y", {4, 5, 6, 7}}};
    return made;
  }();
  return data;
}

void msr(std::string_view text) {
  auto const setup = io::parse_msr(std::string(text)).setup;
  for (auto const& run : setup.runs) {
    auto const spectrum = musr::prepare(setup, run, std::vector(run.sources.size(), &some_data()));
    auto const selection = musr::select(spectrum, run.range.value_or(musr::Range()));
    if (selection.first < 0 || selection.first + selection.count > std::ssize(spectrum.y)) std::abort();
    musr::model_of(setup, run, spectrum.constants);
  }
}

void msr_template(std::string_view text) {
  io::MsrTemplate const series(io::parse_msr(std::string(text)));
  io::parse_msr(series.text_for(77));
}

using Parser = void (*)(std::string_view);

Parser chosen_parser() {
  std::map<std::string, Parser> const parsers{{"formula", formula},
                                              {"functions", functions},
                                              {"columns", columns},
                                              {"fit-table", spectrum<io::read_text_table>},
                                              {"fit-npy", spectrum<io::read_npy_data>},
                                              {"spe", spectrum<io::read_spe_spectrum>},
                                              {"histogram", spectrum<io::read_root_histogram>},
                                              {"matrix-market", matrix_market},
                                              {"npy", npy},
                                              {"bodies", bodies},
                                              {"cfg", cfg},
                                              {"integrals", integrals},
                                              {"lime", gauge_field},
                                              {"nersc", gauge_field},
                                              {"milc", gauge_field},
                                              {"propagator", propagator},
                                              {"chroma", chroma},
                                              {"root", run_data<io::parse_musr_root>},
                                              {"psi", run_data<io::parse_psi>},
                                              {"mud", run_data<io::parse_mud>},
                                              {"musr-text", run_data<io::parse_wkm, io::parse_ascii, io::parse_dat>},
                                              {"msr", msr},
                                              {"msr-template", msr_template}};
  char const* const name = std::getenv("GRANARY_FUZZ_PARSER");
  return parsers.at(name != nullptr ? name : "");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(char const* bytes, std::size_t size) {
  static Parser const parse = chosen_parser();
  attempt([&] { parse({bytes, size}); });
  return 0;
}
