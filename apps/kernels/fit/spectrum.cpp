#include "apps/kernels/fit/spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "apps/report/datasets.hpp"
#include "core/fit/host/formula.hpp"
#include "core/musr/host/run_model.hpp"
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

/// A histogram's model and an asymmetry's both have the form (p A + q) / (r A + 1) in the theory A. Their values at
/// A = -1, 0 and 1 give p, q and r, and with those the A that each point stands for.
void to_asymmetry(Spectrum& s, Node const& set, Node const& fit) {
  auto const formula = set.text("formula");
  if (!musr::with_theory(formula, 0)) return;
  auto const at = [&](int theory) { return model_with(*musr::with_theory(formula, theory), set, fit, s.x); };
  auto const below = at(-1);
  auto const middle = at(0);
  auto const above = at(1);
  for (std::size_t i = 0; i < s.x.size(); ++i) {
    double const q = middle[i];
    double const r = (2 * q - above[i] - below[i]) / (above[i] - below[i]);
    double const p = above[i] * (r + 1) - q;
    if (!s.sigma.empty()) s.sigma[i] *= std::abs(p - r * q) / std::pow(p - r * s.model[i], 2);
    s.y[i] = (s.y[i] - q) / (p - r * s.y[i]);
    s.model[i] = (s.model[i] - q) / (p - r * s.model[i]);
  }
  s.asymmetry = true;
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
  s.x = set[binned ? "edges" : "x"].read();
  for (Index i = 0; binned && i < count; ++i) s.x[i] = (s.x[i] + s.x[i + 1]) / 2;
  s.x.resize(count);
  s.poisson = (set.has_attribute("skips_nonpositive") ? set : fit).text("statistic") == "poisson";
  s.counts = binned || s.poisson;
  if (set.has("sigma")) s.sigma = read_column(set, "sigma", count);
  if (s.sigma.empty() && s.counts)
    for (Index i = 0; i < count; ++i)
      s.sigma.push_back(std::sqrt(s.poisson ? std::max(s.model[i], 0.0) : std::max(s.y[i], 1.0)));
  if (set.has_attribute("skips_nonpositive")) to_asymmetry(s, set, fit);
  sort_by_x(s);
  return s;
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
