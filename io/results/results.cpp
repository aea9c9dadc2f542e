#include "io/results/results.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "io/text/text.hpp"

namespace granary::io {
namespace {

using hdf5::Node;

constexpr std::pair<char const*, std::string Measurement::*> texts[] = {{"unit", &Measurement::unit},
                                                                        {"size", &Measurement::size},
                                                                        {"precision", &Measurement::precision},
                                                                        {"shape", &Measurement::shape},
                                                                        {"start_time", &Measurement::start_time}};
constexpr std::pair<char const*, double Measurement::*> numbers[] = {{"value", &Measurement::value},
                                                                     {"bytes", &Measurement::bytes},
                                                                     {"flops", &Measurement::flops},
                                                                     {"error", &Measurement::error},
                                                                     {"tolerance", &Measurement::tolerance}};
constexpr std::pair<char const*, double Cost::*> costs[] = {
    {"job_seconds", &Cost::job_seconds}, {"transfer_seconds", &Cost::transfer_seconds},
    {"input_bytes", &Cost::input_bytes}, {"output_bytes", &Cost::output_bytes},
    {"real_bytes", &Cost::real_bytes},   {"real_flops", &Cost::real_flops}};
constexpr std::pair<char const*, std::vector<std::string> Remarks::*> remark_lists[] = {
    {"warnings", &Remarks::warnings}, {"failures", &Remarks::failures}, {"advice", &Remarks::advice}};

void write_remarks(Node const& file, Remarks const& remarks) {
  for (auto const& [key, member] : remark_lists)
    file.set_text(key, fmt::format("{}", fmt::join(remarks.*member, "\n")));
}

Remarks read_remarks(Node const& file) {
  Remarks remarks;
  for (auto const& [key, member] : remark_lists) {
    std::string const text = file.text(key);
    for (auto const line : split(text, "\n")) (remarks.*member).emplace_back(line);
  }
  return remarks;
}

void write_cost(Node const& group, Cost const& cost) {
  group.set_text("job", cost.job);
  group.set_text("counted", cost.counted);
  for (auto const& [key, member] : costs) group.set_number(key, cost.*member);
  group.set_number("end_to_end_seconds", cost.end_to_end_seconds());
  group.set_integer("matrix_product", cost.matrix_product ? 1 : 0);
}

Cost read_cost(Node const& group) {
  Cost cost{.job = group.text("job"),
            .counted = group.text("counted"),
            .matrix_product = group.number("matrix_product") != 0};
  for (auto const& [key, member] : costs) cost.*member = group.number(key);
  return cost;
}

void write_facts(Node const& group, Facts const& facts) {
  for (auto const& [name, value] : facts) group.set_text(name, value);
}

Facts read_facts(Node const& group) {
  Facts facts;
  for (auto const& name : group.attributes()) facts.emplace_back(name, group.text(name));
  return facts;
}

Measurement read_measurement(std::string const& name, Node const& group) {
  constexpr Index most_samples = 10'000'000;
  Measurement measurement;
  measurement.name = name;
  for (auto const& [key, member] : texts) measurement.*member = group.text(key);
  for (auto const& [key, member] : numbers) measurement.*member = group.number(key);
  measurement.rank = static_cast<int>(parse_integer(group.text("rank")).value_or(Measurement::all_ranks));
  if (auto const shape = group["seconds"].shape(); shape.size() != 1 || shape[0] < 1 || shape[0] > most_samples)
    group["seconds"].fail(
        fmt::format("has shape {}, but 1 to {} samples are wanted", hdf5::shape_text(shape), most_samples));
  measurement.seconds = group["seconds"].read();
  measurement.watts = group.number_or("watts", 0);
  if (group.has_attribute("job")) measurement.cost = read_cost(group);
  return measurement;
}

/// A solver's output in its field's own format, such as XML, is easily taken for a result file.
Node open_result_file(std::string const& path) {
  require_readable(path);
  try {
    return open_for_results(path);
  } catch (InputError const& error) {
    if (hdf5::is_hdf5(path)) throw;
    throw InputError(fmt::format("{}; to get a result file, run the command with -o FILE.h5", error.what()));
  }
}

}  // namespace

std::vector<Node> numbered(Node const& group) {
  auto names = group.children();
  std::stable_sort(names.begin(), names.end(), [](auto const& a, auto const& b) { return a.size() < b.size(); });
  std::vector<Node> nodes;
  nodes.reserve(names.size());
  for (auto const& name : names) nodes.push_back(group[name]);
  return nodes;
}

void write_results(Node const& file, Results const& results) {
  file.set_text("format", "granary");
  file.set_integer("format_version", format_version);
  file.set_text("answer", results.answer);
  file.set_integer("solved_input", results.solved_input ? 1 : 0);
  write_remarks(file, results.remarks.value_or(Remarks()));
  Node const provenance = file.add_group("provenance");
  write_facts(provenance, results.provenance.run);
  for (std::size_t rank = 0; rank < results.provenance.ranks.size(); ++rank)
    write_facts(provenance.add_group(fmt::format("ranks/{}", rank)), results.provenance.ranks[rank]);

  Node const runs = file.add_group("runs");
  std::map<std::string, int> counts;
  Index order = 0;
  for (auto const& measurement : results.measurements) {
    Node const group = runs.add_group(fmt::format("{}/{}", measurement.name, counts[measurement.name]++));
    for (auto const& [key, member] : texts) group.set_text(key, measurement.*member);
    for (auto const& [key, member] : numbers) group.set_number(key, measurement.*member);
    group.set_integer("rank", measurement.rank);
    group.set_integer("verified", measurement.verified() ? 1 : 0);
    group.set_integer("order", order++);
    if (measurement.cost.known()) write_cost(group, measurement.cost);
    if (measurement.watts > 0) {
      group.set_number("watts", measurement.watts);
      group.set_number("joules", measurement.joules());
    }
    group.store("seconds", measurement.seconds);
  }
}

void add_warnings(Node const& file, std::vector<std::string> const& warnings) {
  std::string text = file.text("warnings");
  for (auto const& warning : warnings)
    if (text.find(warning) == std::string::npos) text += (text.empty() ? "" : "\n") + warning;
  file.set_text("warnings", text);
}

bool is_output(Node const& file) {
  return file.has_attribute("format") && file.has_attribute("format_version") && file.text("format") == "granary";
}

Results read_results(std::string const& path) {
  Node const file = open_result_file(path);
  if (!is_output(file)) file.fail("is not a result of granary's: it lacks the attribute format = \"granary\"");
  Results results;
  results.answer = file.has_attribute("answer") ? file.text("answer") : "{}";
  if (file.has_attribute("solved_input")) {
    results.solved_input = file.number("solved_input") != 0;
    results.remarks = read_remarks(file);
  }
  Node const provenance = file["provenance"];
  results.provenance.run = read_facts(provenance);
  if (provenance.has("ranks"))
    for (auto const& rank : numbered(provenance["ranks"])) results.provenance.ranks.push_back(read_facts(rank));

  std::multimap<double, Measurement> ordered;
  for (auto const& name : file["runs"].children())
    for (auto const& group : numbered(file["runs"][name]))
      ordered.emplace(group.number_or("order", 0), read_measurement(name, group));
  for (auto& entry : ordered) results.measurements.push_back(std::move(entry.second));
  return results;
}

}  // namespace granary::io
