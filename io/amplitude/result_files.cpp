#include "io/amplitude/result_files.hpp"

#include <fmt/format.h>

#include <numeric>

#include "io/amplitude/integrals_file.hpp"

namespace granary::io::amptools {
namespace {

using amplitude::listed_parameters;

/// C++ streams cannot read NaN.
double or_zero(double value) {
  return std::isfinite(value) ? value : 0;
}

std::string amplitudes_part(amplitude::Model const& model, std::span<double const> values) {
  std::string text = fmt::format("+++ Reactions, Amplitudes, and Scale Parameters +++\n  {}\n", model.reactions.size());
  for (auto const& reaction : model.reactions) {
    text += fmt::format("  {}\t{}\n", reaction.name, reaction.amplitudes.size());
    for (auto const& a : reaction.amplitudes)
      text += fmt::format("  {}\t{}\t{}\n", reaction.name_of(a),
                          a.scale.parameter < 0 ? "-" : model.parameters[a.scale.parameter].name, a.scale.at(values));
  }
  return text;
}

/// In Minuit's codes: the command is MIGRAD, status 4 is a failure, and a matrix of status 3 is accurate.
std::string likelihood_part(amplitude::Model const& model, amplitude::Fit const& fit) {
  std::string text = fmt::format("+++ Likelihood Total and Partial Sums +++\n  {}\n",
                                 or_zero(std::accumulate(fit.by_reaction.begin(), fit.by_reaction.end(), 0.0)));
  for (std::size_t r = 0; r < model.reactions.size(); ++r)
    text += fmt::format("  {}\t{}\n", model.reactions[r].name, or_zero(fit.by_reaction[r]));
  return text + fmt::format(
                    "+++ Fitter Information +++\n  lastMinuitCommand\t1\n  lastMinuitCommandStatus\t{}\n"
                    "  eMatrixStatus\t{}\n  minuitPrecision\t{}\n  minuitStrategy\t1\n  estDistToMinimum\t{}\n"
                    "  bestMinimum\t{}\n",
                    fit.result.converged ? 0 : 4, fit.result.converged ? 3 : 0, std::numeric_limits<double>::epsilon(),
                    or_zero(fit.distance), or_zero(fit.result.minimum));
}

std::string parameters_part(amplitude::Model const& model, minimize::Result const& result) {
  auto const listed = listed_parameters(model);
  std::string text = fmt::format("+++ Parameter Values and Errors +++\n  {}\n", listed.size());
  for (auto const& [name, parameter] : listed) text += fmt::format("  {}\t{}\n", name, result.values[parameter]);
  // Shared coefficients repeat rows and entries, which would take longer to write anew than the fit does.
  std::size_t const n = model.parameters.size();
  std::vector<std::string> rows(n);
  std::vector<std::string> entries(n);
  for (auto const& row : listed) {
    if (rows[row.parameter].empty()) {
      for (std::size_t j = 0; j < n; ++j)
        entries[j] = fmt::format("  {}\t", or_zero(result.covariance[row.parameter * n + j]));
      for (auto const& column : listed) rows[row.parameter] += entries[column.parameter];
      rows[row.parameter] += '\n';
    }
    text += rows[row.parameter];
  }
  return text;
}

template <class Items, class Get>
std::vector<double> gathered(Items const& items, Get const& get) {
  std::vector<double> values;
  values.reserve(items.size());
  for (auto const& item : items) values.push_back(get(item));
  return values;
}

template <class Items>
void set_names(hdf5::Node const& group, std::string const& attribute, Items const& items) {
  std::string names;
  for (auto const& item : items) names += (names.empty() ? "" : " ") + item.name;
  group.set_text(attribute, names);
}

void write_fit_groups(hdf5::Node const& file, amplitude::Model const& model, amplitude::Run const& run) {
  auto const& result = run.best.result;
  auto const listed = listed_parameters(model);
  auto const fit = file.add_group("fit");
  set_names(fit, "parameters", listed);
  fit.store("value", gathered(listed, [&](auto const& p) { return result.values[p.parameter]; }));
  fit.store("error", gathered(listed, [&](auto const& p) { return result.errors[p.parameter]; }));
  fit.store("covariance", listed_covariance(model, result), {std::ssize(listed), std::ssize(listed)});

  using amplitude::Yield;
  auto const intensities = file.add_group("intensities");
  set_names(intensities, "names", run.yields);
  for (auto const& [name, member] :
       {std::pair{"corrected", &Yield::corrected}, {"detected", &Yield::detected}, {"fraction", &Yield::fraction}}) {
    std::vector<double> rows;
    for (auto const& yield : run.yields)
      rows.insert(rows.end(), {(yield.*member).value, (yield.*member).error, (yield.*member).error_at_fixed_shapes});
    intensities.store(name, rows, {std::ssize(run.yields), 3});
  }
  for (std::size_t r = 0; r < model.reactions.size(); ++r) {
    auto const group = file.add_group(fmt::format("integrals/{}", r));
    auto const& integrals = run.best.integrals[r];
    group.set_text("reaction", model.reactions[r].name);
    Index const n = std::ssize(model.reactions[r].amplitudes);
    for (auto const& [name, matrix] : {std::pair{"generated", &integrals.generated}, {"accepted", &integrals.accepted}})
      group.store(name, {reinterpret_cast<double const*>(matrix->data()), 2 * matrix->size()}, {n, n},
                  hdf5::Element::complex_f64);
  }
}

void write_minos(hdf5::Node const& fit, amplitude::Model const& model, std::vector<minimize::Interval> ends) {
  ends.resize(model.parameters.size(), {std::nan(""), std::nan("")});
  auto const listed = listed_parameters(model);
  fit.store("minos_lower", gathered(listed, [&](auto const& p) { return ends[p.parameter].lower; }));
  fit.store("minos_upper", gathered(listed, [&](auto const& p) { return ends[p.parameter].upper; }));
}

/// For attempts and replicas.
template <class Items>
void write_endings(hdf5::Node const& group, Items const& fits) {
  group.store("neg2lnL", gathered(fits, [](auto const& fit) { return fit.neg2lnL; }));
  group.store("converged", gathered(fits, [](auto const& fit) { return fit.failure.empty() ? 1.0 : 0.0; }), {},
              hdf5::Element::i32);
}

void write_replicas(hdf5::Node const& group, amplitude::Model const& model,
                    std::vector<amplitude::Replica> const& replicas) {
  auto const listed = listed_parameters(model);
  std::vector<double> values;
  std::vector<double> corrected;
  std::vector<double> fractions;
  for (auto const& replica : replicas) {
    for (auto const& p : listed) values.push_back(replica.values[p.parameter]);
    for (auto const& yield : replica.yields) {
      corrected.push_back(yield.corrected.value);
      fractions.push_back(yield.fraction.value);
    }
  }
  write_endings(group, replicas);
  group.store("seed", gathered(replicas, [](auto const& replica) { return 1.0 * replica.seed; }));
  Index const count = std::ssize(replicas);
  for (auto const& [name, rows] : {std::pair{"value", &values}, {"corrected", &corrected}, {"fraction", &fractions}})
    group.store(name, *rows, {count, std::ssize(*rows) / count});
}

void write_scan(hdf5::Node const& group, Config const& config, std::vector<amplitude::Attempt> const& points) {
  group.set_text("parameter", config.model.parameters[config.scan->parameter].name);
  group.store("value", std::span(config.scan->values).first(points.size()));
  write_endings(group, points);
}

}  // namespace

std::vector<double> listed_covariance(amplitude::Model const& model, minimize::Result const& result) {
  auto const listed = listed_parameters(model);
  std::vector<double> covariance;
  for (auto const& row : listed)
    for (auto const& column : listed)
      covariance.push_back(result.covariance[row.parameter * model.parameters.size() + column.parameter]);
  return covariance;
}

// The reader checks the first line, and counts the other headings.
std::string fit_results_text(Config const& config, amplitude::Fit const& fit) {
  auto const& model = config.model;
  std::string text = "*** DO NOT EDIT THIS FILE - IT IS FORMATTED FOR INPUT ***\n" +
                     amplitudes_part(model, fit.result.values) + likelihood_part(model, fit) +
                     parameters_part(model, fit.result) + "+++ Normalization Integrals +++\n";
  for (std::size_t r = 0; r < model.reactions.size(); ++r)
    text += fmt::format("  {}\n{}", model.reactions[r].name, integrals_text(model.reactions[r], fit.integrals[r]));
  return text + "+++ Below these two lines is a config file that is   +++\n" +
         "+++ functionally equivalent to that used in the fit. +++\n" + config.text;
}

std::string seed_text(amplitude::Model const& model, std::span<double const> values) {
  std::string text;
  auto const coefficients = amplitude::coefficient_parts(model);
  for (auto const& reaction : model.reactions)
    for (auto const& a : reaction.amplitudes) {
      int const re = a.coefficient;
      int const im = re + 1;
      text += fmt::format("initialize {} cartesian {} {}{}\n", reaction.name_of(a), values[re], values[im],
                          model.parameters[re].fixed   ? " fixed"
                          : model.parameters[im].fixed ? " real"
                                                       : "");
    }
  for (int i = 0; i < std::ssize(values); ++i) {
    auto const& p = model.parameters[i];
    if (p.fixed || coefficients.contains(i)) continue;
    text += fmt::format("parameter {} {}", p.name, values[i]);
    if (std::isfinite(p.lower)) text += fmt::format(" bounded {} {}", p.lower, p.upper);
    for (auto const& prior : model.priors)
      if (prior.parameter == i) text += fmt::format(" gaussian {} {}", prior.mean, prior.sigma);
    text += '\n';
  }
  return text;
}

void write_amplitude_fit(hdf5::Node const& file, Config const& config, amplitude::Run const& run) {
  if (!config.text.empty()) file.set_text("cfg", config.text);
  if (!run.yields.empty()) write_fit_groups(file, config.model, run);
  if (!run.minos.empty()) write_minos(file["fit"], config.model, run.minos);
  if (!run.replicas.empty()) write_replicas(file.add_group("bootstrap"), config.model, run.replicas);
  if (config.scan) write_scan(file.add_group("scan"), config, run.attempts);
  for (std::size_t k = 0; k < run.projections.size(); ++k) {
    auto const& projection = run.projections[k];
    auto const group = file.add_group(fmt::format("projections/{}", k));
    group.set_text("title", projection.title);
    group.store("edges", projection.edges);
    group.store("data", projection.data);
    group.store("data_error", projection.data_error);
    group.store("fit", projection.fit);
    if (!projection.background.empty()) group.store("background", projection.background);
  }
}

}  // namespace granary::io::amptools
