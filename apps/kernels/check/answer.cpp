#include "apps/kernels/check/answer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "apps/job/telemetry_record.hpp"
#include "apps/kernels/check/verdict_lines.hpp"
#include "core/runtime/host/numbers.hpp"

namespace granary::app::acceptance {
namespace {

Json nodes_json(Verdict const& verdict, Evidence const& evidence) {
  Json nodes = Json::array();
  for (auto const& node : verdict.nodes)
    nodes.push_back({{"host", node.host},
                     {"status", verdict.passes(node) ? "pass" : "fail"},
                     {"reasons", reason_texts(node, verdict, evidence)}});
  return nodes;
}

/// Each rank whose own device or links failed its node, with the first reason.
Json blamed_ranks_json(Verdict const& verdict) {
  Json blamed = Json::array();
  std::set<int> seen;
  for (auto const& node : verdict.nodes)
    for (auto const& reason : node.reasons)
      if (!reason.is_about_node && seen.insert(reason.rank).second)
        blamed.push_back({{"rank", reason.rank}, {"reason", reason.text}});
  return blamed;
}

/// Each rate over all the ranks that measured and verified it.
Json figures_json(Evidence const& evidence) {
  Json figures = Json::array();
  for (auto const& kind : rate_kinds) {
    std::vector<double> values;
    std::vector<double> per_joule;
    Measurement const* lowest = nullptr;
    for (auto const& record : evidence.ranks)
      if (auto const* const rate = record.rate(kind.name)) {
        values.push_back(rate->value);
        if (rate->watts > 0) per_joule.push_back(rate->value / rate->watts);
        if (lowest == nullptr || rate->value < lowest->value) lowest = rate;
      }
    if (lowest == nullptr) continue;
    Json& figure =
        figures.emplace_back(Json{{"name", kind.name}, {"unit", lowest->unit}, {"median", runtime::median(values)}});
    if (kind.is_latency) figure["median_microseconds"] = 1 / runtime::median(values);
    if (!per_joule.empty()) figure["median_per_joule"] = runtime::median(per_joule);
    if (values.size() == 1) continue;
    figure["lowest"] = lowest->value;
    figure["lowest_rank"] = lowest->rank;
    figure["lowest_host"] = evidence.placements[lowest->rank].host;
    figure["highest"] = *std::max_element(values.begin(), values.end());
  }
  return figures;
}

Json devices_json(Evidence const& evidence) {
  Json devices = Json::array();
  for (int rank = 0; rank < std::ssize(evidence.ranks); ++rank) {
    auto const& record = evidence.ranks[rank];
    auto const& place = evidence.placements[rank];
    if (record.free_bytes == 0) continue;
    Json& device = devices.emplace_back(Json{{"rank", rank},
                                             {"host", place.host},
                                             {"device", place.device.name},
                                             {"uuid", place.device.uuid},
                                             {"memory_bytes", place.device.memory_bytes},
                                             {"free_bytes", record.free_bytes},
                                             {"tested_bytes", record.tested_bytes}});
    auto const add_share = [&](char const* key, Measurement const* rate, double whole) {
      if (rate != nullptr && whole > 0) device[key] = rate->value / whole;
    };
    auto const* const ceiling = record.rate("ceiling.product", "f64");
    add_share("share_of_product_ceiling", record.rate("check.product"), ceiling != nullptr ? ceiling->value : 0);
    add_share("share_of_memory_peak", record.rate("stream.triad"), place.device.memory_peak);
    add_share("share_of_link_peak", record.rate("link.to_device"), evidence.telemetry[rank].link_peak);
    device["telemetry"] = telemetry_json(evidence.telemetry[rank]);
  }
  return devices;
}

void save_links(io::hdf5::Node const& file, std::vector<Link> const& links) {
  if (links.empty()) return;
  std::vector<double> ranks;
  std::vector<double> microseconds;
  std::vector<double> bandwidths;
  for (auto const& link : links) {
    ranks.insert(ranks.end(), {static_cast<double>(link.a), static_cast<double>(link.b)});
    microseconds.push_back(link.speed.microseconds);
    bandwidths.push_back(link.speed.bandwidth);
  }
  auto const group = file.add_group("links");
  group.store("ranks", ranks, {std::ssize(links), 2}, io::hdf5::Element::i32);
  group.store("microseconds", microseconds);
  group.store("bandwidth", bandwidths);
}

}  // namespace

Outcome outcome_of(std::shared_ptr<Evidence const> const& evidence, Verdict const& verdict) {
  Outcome outcome;
  for (auto const& record : evidence->ranks)
    outcome.rates.insert(outcome.rates.end(), record.rates.begin(), record.rates.end());
  outcome.answer["nodes"] = nodes_json(verdict, *evidence);
  outcome.answer["blamed_ranks"] = blamed_ranks_json(verdict);
  outcome.answer["rounds"] = evidence->rounds;
  outcome.answer["seconds"] = evidence->seconds;
  outcome.answer["figures"] = figures_json(*evidence);
  outcome.answer["devices"] = devices_json(*evidence);
  for (auto const& warning : verdict.warnings) outcome.problems.push_back({done, warning});
  for (auto const& lines : {verdict.job_failures, failure_lines(verdict, *evidence)})
    for (auto const& line : lines) outcome.problems.push_back({untrusted, line});
  outcome.save = [evidence](io::hdf5::Node const& file) {
    save_links(file, evidence->links);
    save_telemetry(file, evidence->telemetry);
  };
  // Every wrong result is already among the failures, with its node.
  outcome.has_answer_to_verify = false;
  outcome.is_written_without_rates = true;
  return outcome;
}

}  // namespace granary::app::acceptance
