#include "apps/kernels/fit/spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "apps/report/datasets.hpp"
#include "core/fit/host/formula.hpp"
#include "core/musr/host/asymmetry.hpp"
#include "io/fit/fit_file.hpp"
#include "io/text/text.hpp"

namespace granary::app::report {
namespace {

using io::hdf5::Node;

/// A RUN block's model at its fitted values, with a constant for the theory.
std::vector<double> model_with(std::string const& formula, Node const& set, Node const& fit,
                               std::vector<double> const& x) {
  auto const list = fit.text("parameters");
  auto const names = io::split(list, ",");
  auto const fitted = read_column(fit, "value", std::ssize(names));
  fit::Formula const parsed(formula);
  std::vector<double> values;
  for (auto const& name : parsed.parameters()) {
    if (!set["parameters"].has_attribute(name)) {
      values.push_back(set["constants"].number(name));
      continue;
    }
    auto const found = std::find(names.begin(), names.end(), set["parameters"].text(name));
    if (found == names.end()) set.fail("uses a parameter that its fit lacks");
    values.push_back(fitted[found - names.begin()]);
  }
  return parsed.evaluate(x, values);
}

/// The model is NaN at the points that a fit has left out.
void keep_fitted_points(Spectrum& s, Node const& set) {
  auto const model = s.model;
  for (auto* const values : {&s.x, &s.y, &s.model, &s.sigma}) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < values->size(); ++i)
      if (!std::isnan(model[i])) (*values)[kept++] = (*values)[i];
    values->resize(kept);
  }
  if (s.x.empty()) set["model"].fail("has no value");
}

void sort_by_x(Spectrum& s) {
  if (std::is_sorted(s.x.begin(), s.x.end())) return;
  std::vector<std::size_t> order(s.x.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return s.x[a] < s.x[b]; });
  for (auto* const values : {&s.x, &s.y, &s.model, &s.sigma}) {
    auto const old = *values;
    for (std::size_t i = 0; i < old.size(); ++i) (*values)[i] = old[order[i]];
  }
}

}  // namespace

Spectrum Spectrum::read(Node const& set, Node const& fit) {
  Spectrum s;
  bool const binned = set.has("counts");
  auto const shape = set["model"].shape();
  if (shape.size() != 1 || shape[0] < 1) set["model"].fail("is no list of values");
  Index const count = shape[0];
  require_room(8 * static_cast<double>(count));
  s.model = read_column(set, "model", count);
  s.y = read_column(set, binned ? "counts" : "y", count);
  set[binned ? "edges" : "x"].require_shape({count + (binned ? 1 : 0)}, "to match the data");
  s.x = set[binned ? "edges" : "x"].read(std::nullopt, false);
  for (Index i = 0; binned && i < count; ++i) s.x[i] = (s.x[i] + s.x[i + 1]) / 2;
  s.x.resize(count);
  s.poisson = (set.has_attribute("skips_nonpositive") ? set : fit).text("statistic") == "poisson";
  s.counts = binned || s.poisson;
  if (set.has("sigma")) s.sigma = read_column(set, "sigma", count);
  if (s.sigma.empty() && s.counts)
    for (Index i = 0; i < count; ++i)
      s.sigma.push_back(std::sqrt(s.poisson ? std::max(s.model[i], 0.0) : std::max(s.y[i], 1.0)));
  keep_fitted_points(s, set);
  auto const evaluate = [&](std::string const& formula) { return model_with(formula, set, fit, s.x); };
  if (set.has_attribute("skips_nonpositive")) {
    // Beta-NMR's difference of two helicities is an asymmetry as it stands.
    auto const formula = set.text("formula");
    s.asymmetry = formula.starts_with("_helicities(") || musr::to_asymmetry(formula, evaluate, s.y, s.model, s.sigma);
  }
  sort_by_x(s);
  return s;
}

std::array<Spectrum, 2> Spectrum::read_projections(Node const& set, Node const& fit) {
  auto const shape = set["counts"].shape();
  if (shape.size() != 2) set["counts"].fail("does not have two axes");
  require_room(5 * static_cast<double>(shape[0]) * static_cast<double>(shape[1]));
  auto const read_all = [&](char const* name) {
    set[name].require_shape(shape, "to match the counts");
    return set[name].read(std::nullopt, false);
  };
  auto const counts = read_all("counts");
  auto const model = read_all("model");
  auto const sigma = set.has("sigma") ? read_all("sigma") : std::vector<double>();
  auto const binning = io::read_binning(set, shape);
  std::array<Spectrum, 2> both;
  for (bool const along_y : {false, true}) {
    Spectrum& s = both[along_y ? 1 : 0];
    s.axis = along_y ? "y" : "x";
    s.counts = true;
    s.poisson = fit.text("statistic") == "poisson";
    auto const centres = binning.centres(along_y);
    std::map<double, std::array<double, 3>> sums;
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (std::isnan(model[i])) continue;
      auto& [data, expected, variance] = sums[centres[i]];
      data += counts[i];
      expected += model[i];
      variance += sigma.empty() ? std::max(s.poisson ? model[i] : counts[i], 0.0) : sigma[i] * sigma[i];
    }
    if (sums.empty()) set["model"].fail("has no value");
    for (auto const& [centre, sum] : sums) {
      s.x.push_back(centre);
      s.y.push_back(sum[0]);
      s.model.push_back(sum[1]);
      s.sigma.push_back(std::sqrt(sum[2]));
    }
  }
  return both;
}

std::size_t Spectrum::turns() const {
  auto const [low, high] = std::minmax_element(model.begin(), model.end());
  double const ripple = 1e-3 * (*high - *low) + 1e-9 * std::abs(*high);
  std::size_t count = 0;
  double extreme = model.front();
  double direction = 1;
  for (double const value : model) {
    if (direction * (value - extreme) > 0) extreme = value;
    if (!(direction * (extreme - value) > ripple)) continue;
    ++count;
    direction = -direction;
    extreme = value;
  }
  return count;
}

std::vector<Bin> amplitudes(Spectrum const& s, std::size_t most) {
  auto bins = rebinned(s, s.x.size(), most);
  std::size_t i = 0;
  for (auto& bin : bins) {
    double power = 0;
    double overlap = 0;
    double variance = 0;
    for (std::size_t const end = i + bin.count; i < end; ++i) {
      double const wave = s.model[i] - bin.model;
      power += wave * wave;
      overlap += wave * (s.y[i] - bin.y);
      if (!s.sigma.empty()) variance += std::pow(wave * s.sigma[i], 2);
    }
    bin.model = std::sqrt(2 * power / static_cast<double>(bin.count));
    bin.y = bin.model * overlap / power;
    bin.sigma = bin.model * std::sqrt(variance) / power;
  }
  return bins;
}

}  // namespace granary::app::report
