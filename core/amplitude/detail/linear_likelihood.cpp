#include "core/amplitude/detail/linear_likelihood.hpp"

#include <algorithm>

#include "core/amplitude/detail/likelihood.hpp"

namespace granary::amplitude::detail {
namespace {

std::vector<Couplings> couplings_of(std::vector<Channel const*> const& channels) {
  std::vector<Couplings> all;
  all.reserve(channels.size());
  for (Channel const* channel : channels) all.emplace_back(channel->plan);
  return all;
}

/// Of the expected yield, by the variables. It is a quadratic form in them.
Dense yield_hessian(Plan const& plan, Couplings const& couplings, std::span<std::complex<double> const> integrals) {
  Dense hessian(couplings.variables());
  for (auto const& sum : plan.sums)
    for (int const a : sum)
      for (int const b : sum) {
        auto const twice = 2.0 * integrals[a * plan.waves.size() + b];
        int const i = 2 * couplings.of_wave[a];
        int const j = 2 * couplings.of_wave[b];
        hessian(i, j) += twice.real();
        hessian(i + 1, j + 1) += twice.real();
        hessian(i, j + 1) += twice.imag();
        hessian(i + 1, j) -= twice.imag();
      }
  return hessian;
}

/// A variable, which is the product of a scale and a part of V.
struct Variable {
  double value;
  Value scale, part;
};

/// How a variable follows a parameter.
struct Dependence {
  std::size_t variable;
  int parameter;
  double slope;
};

std::vector<Variable> variables_of(Plan const& plan, Couplings const& couplings, std::span<double const> values) {
  std::vector<Variable> variables;
  for (int const a : couplings.first_wave) {
    auto const& wave = plan.waves[a];
    for (Value const part : {wave.re, wave.im})
      variables.push_back({wave.scale.at(values) * part.at(values), wave.scale, part});
  }
  return variables;
}

/// Adds what one reaction has by its variables to what the model has by its parameters.
void apply_chain_rule(std::span<Variable const> variables, std::span<double const> values,
                      std::span<double const> gradient, Dense const& fisher, Dense const& hessian,
                      LinearLikelihood::Derivatives& whole) {
  std::vector<Dependence> links;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    auto const& [value, scale, part] = variables[i];
    if (part.parameter >= 0) links.push_back({i, part.parameter, scale.at(values)});
    if (scale.parameter >= 0) links.push_back({i, scale.parameter, part.at(values)});
    if (part.parameter < 0 || scale.parameter < 0) continue;
    whole.hessian(part.parameter, scale.parameter) += gradient[i];
    whole.hessian(scale.parameter, part.parameter) += gradient[i];
  }
  for (auto const& row : links) {
    whole.gradient[row.parameter] += row.slope * gradient[row.variable];
    for (auto const& column : links) {
      double const slopes = row.slope * column.slope;
      whole.fisher(row.parameter, column.parameter) += slopes * fisher(row.variable, column.variable);
      whole.hessian(row.parameter, column.parameter) += slopes * hessian(row.variable, column.variable);
    }
  }
}

void add_linear_reaction(Channel const& channel, Couplings const& couplings, LinearSums const& sums,
                         Dense const& of_yield, std::span<double const> values, LinearLikelihood::Derivatives& whole) {
  auto const variables = variables_of(channel.plan, couplings, values);
  std::size_t const n = variables.size();
  std::vector<double> m(n);  // the gradient of the yield, and then of its logarithm
  double mu = 0;
  for (std::size_t i = 0; i < n; ++i) {
    for (std::size_t j = 0; j < n; ++j) m[i] += of_yield(i, j) * variables[j].value;
    mu += m[i] * variables[i].value / 2;
  }
  for (double& slope : m) slope /= mu;
  whole.by_reaction.push_back(channel.neg2lnL(sums.logarithms, mu));
  whole.yield += mu;

  auto const [slope, bend, information] = channel.yield_terms(mu);
  auto const& g = sums.gradient;
  std::vector<double> gradient(n);
  Dense fisher(n);
  Dense hessian(n);
  for (std::size_t i = 0; i < n; ++i) {
    gradient[i] = 2 * (slope * mu * m[i] - g[i]);
    for (std::size_t j = 0; j < n; ++j) {
      fisher(i, j) = 2 * (sums.products(i, j) - g[i] * m[j] - m[i] * g[j] + information * m[i] * m[j]);
      hessian(i, j) =
          2 * (sums.products(i, j) - sums.bends(i, j) + slope * of_yield(i, j) + bend * mu * mu * m[i] * m[j]);
    }
  }
  apply_chain_rule(variables, values, gradient, fisher, hessian, whole);
}

/// In one message.
void sum_over_ranks(runtime::Ranks const& ranks, std::vector<LinearSums>& all) {
  if (ranks.size() == 1) return;
  std::vector<std::span<double>> pieces;
  for (auto& sums : all)
    pieces.insert(pieces.end(), {{&sums.logarithms, 1}, sums.gradient, sums.products.entries(), sums.bends.entries()});
  std::vector<double> message;
  for (auto const piece : pieces) message.insert(message.end(), piece.begin(), piece.end());
  ranks.sum(message);
  auto next = message.begin();
  for (auto const piece : pieces) {
    std::copy_n(next, piece.size(), piece.begin());
    next += std::ssize(piece);
  }
}

}  // namespace

Couplings::Couplings(Plan const& plan) {
  auto const same = [](Value a, Value b) { return a.parameter == b.parameter && a.number == b.number; };
  for (auto const& wave : plan.waves) {
    auto const found = std::find_if(first_wave.begin(), first_wave.end(), [&](int a) {
      auto const& other = plan.waves[a];
      return same(other.scale, wave.scale) && same(other.re, wave.re) && same(other.im, wave.im);
    });
    auto const place = static_cast<int>(found - first_wave.begin());
    if (found == first_wave.end()) first_wave.push_back(static_cast<int>(of_wave.size()));
    of_wave.push_back(place);
  }
}

bool LinearLikelihood::suits(Model const& model, std::span<Plan const> plans) {
  return model.parameters.size() <= 500 && std::all_of(plans.begin(), plans.end(), [](Plan const& plan) {
           return plan.shape_parameters.empty() && plan.waves.size() <= 256;
         });
}

LinearLikelihood::LinearLikelihood(Device& device, std::vector<Channel const*> const& channels)
    : channels_(channels), couplings_(couplings_of(channels)), inputs_(inputs()), pass_(device, inputs_) {}

std::vector<LinearPass::Input> LinearLikelihood::inputs() {
  std::vector<LinearPass::Input> all;
  for (std::size_t r = 0; r < channels_.size(); ++r)
    for (Role const role : {data, background})
      if (channels_[r]->samples[role].total > 0)
        all.push_back({&channels_[r]->plan, &couplings_[r], &channels_[r]->samples[role]});
  return all;
}

LinearLikelihood::Derivatives LinearLikelihood::evaluate(
    runtime::Ranks const& ranks, std::span<double const> values,
    std::span<std::span<std::complex<double> const> const> integrals) {
  pass_.run(values);
  std::vector<LinearSums> sums;
  std::size_t input = 0;
  for (std::size_t r = 0; r < channels_.size(); ++r) {
    pass_.add(input++, 1, sums.emplace_back(couplings_[r].variables()));
    if (channels_[r]->samples[background].total > 0) pass_.add(input++, -1, sums.back());
  }
  sum_over_ranks(ranks, sums);
  Derivatives whole{{}, 0, std::vector<double>(values.size()), Dense(values.size()), Dense(values.size())};
  for (std::size_t r = 0; r < channels_.size(); ++r)
    add_linear_reaction(*channels_[r], couplings_[r], sums[r],
                        yield_hessian(channels_[r]->plan, couplings_[r], integrals[r]), values, whole);
  return whole;
}

runtime::Work LinearLikelihood::work(runtime::Ranks const& ranks) const {
  std::array<double, 2> total{};
  for (std::size_t k = 0; k < inputs_.size(); ++k) {
    total[0] += static_cast<double>(inputs_[k].sample->count) * pass_.work(k).bytes;
    total[1] += static_cast<double>(inputs_[k].sample->count) * pass_.work(k).flops;
  }
  ranks.sum(total);
  return {.bytes = total[0], .flops = total[1]};
}

Dense curvature_for_steps(Dense const& fisher, Dense const& hessian, std::span<minimize::Parameter const> parameters) {
  Dense mixed(fisher.size());
  for (double const part : {1.0, 0.9, 0.6}) {
    for (std::size_t i = 0; i < mixed.size(); ++i)
      for (std::size_t j = 0; j < mixed.size(); ++j)
        mixed(i, j) = parameters[i].fixed || parameters[j].fixed ? (i == j ? 1 : 0)
                                                                 : part * hessian(i, j) + (1 - part) * fisher(i, j);
    if (mixed.is_positive(1e-7)) return mixed;
  }
  return fisher;
}

}  // namespace granary::amplitude::detail
