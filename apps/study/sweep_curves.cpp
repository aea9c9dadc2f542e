#include "apps/study/sweep_curves.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace granary::app {
namespace {

/// The rows are those of one rate, by size.
BreakEven break_even(std::vector<Comparison const*> const& rows, std::size_t file, Copies copies) {
  std::vector<Figure const*> sizes;
  std::vector<double> leads;  // of the other file, as logarithms
  for (auto const* row : rows) {
    if (std::isnan(row->speedup(file))) continue;
    double const lead = std::log(row->figures[0]->job_seconds(copies) / row->figures[file]->job_seconds(copies));
    if (!std::isfinite(lead)) continue;
    sizes.push_back(&row->first());
    leads.push_back(lead);
  }
  if (sizes.empty()) return {};
  BreakEven result{BreakEven::Kind::none,       leads.back() > 0,          std::exp(leads.back()), unknown,
                   sizes.front()->typical.size, sizes.back()->typical.size};
  if (std::abs(leads.back()) < std::log(BreakEven::level_within)) {
    result.kind = BreakEven::Kind::level;
    return result;
  }
  for (std::size_t above = leads.size() - 1; above > 0; --above) {
    if (leads[above - 1] * leads.back() > 0) continue;
    auto const& low = *sizes[above - 1];
    auto const& high = *sizes[above];
    result.kind = BreakEven::Kind::crossing;
    result.count =
        low.count() * std::pow(high.count() / low.count(), leads[above - 1] / (leads[above - 1] - leads[above]));
    result.below = low.typical.size;
    result.above = high.typical.size;
    break;
  }
  return result;
}

std::optional<RooflinePoint> roofline_point(Figure const& figure, Roofs const& roofs, std::size_t ranks) {
  auto const& m = figure.typical;
  double const parts = m.rank == Measurement::all_ranks ? static_cast<double>(std::max<std::size_t>(ranks, 1)) : 1;
  double const seconds = m.median_seconds() * parts;
  double const gflops = m.cost.real_flops / 1e9 / seconds;
  double const of_memory = m.cost.real_bytes / 1e9 / seconds / roofs.memory();
  double const of_arithmetic = gflops / roofs.arithmetic(m.precision, m.cost.matrix_product);
  if (!(std::isfinite(of_memory + of_arithmetic) && of_memory + of_arithmetic > 0)) return std::nullopt;
  return RooflinePoint{m.size, m.cost.real_flops / m.cost.real_bytes, gflops, std::max(of_memory, of_arithmetic),
                       of_memory > of_arithmetic};
}

void find_plateau(SweptRate::OfFile& own) {
  std::vector<Figure const*> last;  // the largest first
  for (auto figure = own.curve.rbegin(); figure != own.curve.rend() && last.size() < 3; ++figure)
    if (figure->value > 0) last.push_back(&*figure);
  if (last.empty()) return;
  Figure const& largest = *last.front();
  own.still_rises = last.size() > 1 && std::all_of(last.begin() + 1, last.end(), [&](auto const* before) {
                      return largest.value > 1.1 * before->value;
                    });
  std::stable_sort(last.begin(), last.end(), [](auto const* a, auto const* b) { return a->value < b->value; });
  Figure const& middle = *last[(last.size() - 1) / 2];
  own.plateau = largest.value < 0.95 * middle.value ? middle : largest;
  own.still_falls = largest.value < 0.8 * own.plateau->value;
}

}  // namespace

Roofs::Roofs(std::vector<Comparison> const& rows, std::size_t file) {
  for (auto const& row : rows)
    if (row.is_ceiling() && row.figures[file]) ceilings_.push_back(*row.figures[file]);
}

double Roofs::find(std::string const& name, std::string const& precision) const {
  for (auto const& ceiling : ceilings_)
    if (ceiling.typical.name == name && ceiling.typical.precision == precision) return ceiling.value;
  return unknown;
}

double Roofs::arithmetic(std::string const& precision, bool matrix_product) const {
  std::string const kind = precision == "f64" ? "f64" : "f32";
  double const ordinary = find("ceiling.arithmetic", kind);
  return matrix_product ? std::fmax(ordinary, find("ceiling.product", kind)) : ordinary;
}

bool SweptRate::has_copies(std::size_t file) const {
  auto const copies = [](Figure const& figure) { return figure.typical.cost.transfer_seconds > 0; };
  return std::any_of(files[0].curve.begin(), files[0].curve.end(), copies) ||
         std::any_of(files[file].curve.begin(), files[file].curve.end(), copies);
}

double SweptRate::portability() const {
  double sum = 0;
  for (auto const& file : files) sum += file.roofline ? 1 / file.roofline->share : unknown;
  return files.size() > 1 ? static_cast<double>(files.size()) / sum : unknown;
}

std::vector<SweptRate> swept_rates(std::vector<io::Results> const& files, std::vector<Comparison> const& rows) {
  std::vector<SweptRate> rates;
  std::vector<std::vector<Comparison const*>> rows_of;
  for (auto const& row : rows) {
    auto const swept = std::find_if(row.figures.begin(), row.figures.end(),
                                    [](auto const& f) { return f && f->swept() && f->count() > 0; });
    if (swept == row.figures.end()) continue;
    std::size_t const place =
        std::find_if(rates.begin(), rates.end(), [&](auto const& r) { return r.name == row.name; }) - rates.begin();
    if (place == rates.size()) {
      auto const& cost = (*swept)->typical.cost;
      rates.push_back({row.name, row.unit, cost.job, cost.counted, equal_axes((*swept)->typical.size),
                       std::vector<SweptRate::OfFile>(files.size())});
      rows_of.emplace_back();
    }
    rows_of[place].push_back(&row);
    for (std::size_t file = 0; file < files.size(); ++file)
      if (auto const& f = row.figures[file]; f && f->swept() && f->count() > 0)
        rates[place].files[file].curve.push_back(*f);
  }
  for (std::size_t place = 0; place < rates.size(); ++place) {
    auto& own = rows_of[place];
    std::erase_if(own, [](auto const* row) { return !(row->first().count() > 0); });
    std::stable_sort(own.begin(), own.end(),
                     [](auto const* a, auto const* b) { return a->first().count() < b->first().count(); });
    auto& rate = rates[place];
    rate.plateaus = {rate.name, rate.unit, {}, std::vector<bool>(files.size()), true};
    for (std::size_t file = 0; file < files.size(); ++file) {
      auto& of_file = rate.files[file];
      auto& curve = of_file.curve;
      std::stable_sort(curve.begin(), curve.end(), [](auto const& a, auto const& b) { return a.count() < b.count(); });
      find_plateau(of_file);
      rate.plateaus.figures.push_back(of_file.plateau);
      if (curve.empty()) continue;
      of_file.roofline = roofline_point(of_file.plateau.value_or(curve.back()), Roofs(rows, file),
                                        files[file].provenance.ranks.size());
      if (of_file.roofline &&
          std::any_of(curve.begin(), curve.end(), [](auto const& f) { return std::isnan(f.value); }))
        of_file.roofline->share = 0;
      if (file == 0) continue;
      of_file.kernel_alone = break_even(own, file, Copies::none);
      of_file.with_pinned = break_even(own, file, Copies::pinned);
      of_file.with_pageable = break_even(own, file, Copies::pageable);
    }
  }
  return rates;
}

}  // namespace granary::app
