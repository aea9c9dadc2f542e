#include "core/musr/host/commands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/musr/detail/aliasing.hpp"
#include "core/musr/detail/remarks.hpp"
#include "core/musr/host/run_model.hpp"
#include "core/runtime/host/host_threads.hpp"

namespace granary::musr {
namespace {

using Kind = Command::Kind;

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

void fill(fit::DataSet& set, Spectrum const& spectrum, Selection const& selection, Index line) {
  auto const part = [&](std::vector<double> const& all) {
    auto const first = all.begin() + (all.empty() ? 0 : selection.first);
    return std::vector(first, first + (all.empty() ? 0 : selection.count));
  };
  set.x = part(spectrum.x);
  set.y = part(spectrum.y);
  set.sigma = part(spectrum.sigma);
  set.x.reserve(selection.count);
  for (Index k = std::ssize(set.x); k < selection.count; ++k)
    set.x.push_back(spectrum.first_time + static_cast<double>(selection.first + k) * spectrum.step);
  for (std::size_t i = 0; i < set.sigma.size(); ++i)
    if (!(set.sigma[i] > 0))
      throw at_line(line, fmt::format("the point at x = {:g} has an error of {}, but it must be above 0", set.x[i],
                                      set.sigma[i]));
}

/// The parameters, from 0, of the lines `asymmetry N` and `const N` that multiply a userFcn.
std::vector<std::size_t> scales_of_user_functions(Setup const& setup) {
  std::vector<std::size_t> scales;
  for (auto first = setup.theory.begin(), end = first; first != setup.theory.end(); first = end) {
    end = std::find_if(first + 1, setup.theory.end(), [](TheoryLine const& line) { return line.begins_summand; });
    if (std::none_of(first, end, [](TheoryLine const& line) { return line.is_users(); })) continue;
    for (auto line = first; line != end; ++line)
      if ((line->function->name == "asymmetry" || line->function->name == "const") &&
          line->arguments.front().kind == Reference::Kind::parameter)
        scales.push_back(line->arguments.front().number - 1);
  }
  return scales;
}

/// Leaves the command that is under way.
struct Stopped {};

/// FIX, RELEASE, RESTORE and FIT_RANGE take effect at the next command that computes.
class Session {
 public:
  Session(runtime::Context const& context, Setup const& setup, std::vector<Spectrum> const& spectra,
          std::function<void()> const& catch_signals)
      : context_(context), setup_(setup), spectra_(spectra), catch_signals_(catch_signals), problem_(fit_.problem) {
    context_.progress = [this, &context](std::string const& what, double done) {
      context.progress(what, done);
      if (!hears_signals_) return;
      fit_.stop_signal = context.stop_signal();
      if (fit_.stop_signal != 0) throw Stopped();
    };
    problem_.parameters = setup.parameters;
    for (std::size_t k = 0; k < spectra.size(); ++k) {
      auto const [naming, phases] = model_of(setup, setup.runs[k], spectra[k].constants);
      problem_.sets.push_back({{}, {}, {}, naming.parameters, naming.constants, naming.model});
      for (auto const& entry : naming.parameters) users_[entry.second].push_back(k);
      phases_.insert(phases.begin(), phases.end());
    }
    for (auto const& parameter : setup.parameters) {
      fixed_.push_back(parameter.fixed);
      if (!parameter.fixed && !users_.contains(parameter.name))
        fit_.warnings.push_back(fmt::format("nothing refers to the parameter {}, so it is fixed", parameter.name));
    }
    set_ranges({});
  }
  Session(Session const&) = delete;
  Session& operator=(Session const&) = delete;

  Fit run() {
    for (auto const& command : setup_.commands) {
      std::string failure;
      try {
        failure = carry_out(command);
      } catch (Stopped const&) {
        if (!best_) failure = "the command was stopped, and the values are those before it";
      }
      if (!failure.empty()) fit_.failure = fmt::format("line {}: {}", command.line, failure);
      if (!failure.empty() || fit_.stop_signal != 0) break;
    }
    hears_signals_ = false;
    if (!best_) best_ = without_errors();
    fit_.run = fitter_->conclude(*best_);
    fit_.run.seconds += earlier_seconds_;
    fit_.run.result.evaluations = evaluations_;
    fitter_.reset();
    remove_whole_turns();
    look_for_aliasing();
    fit_.run.minos = minos_;
    if (auto const warning = fit::minos_warning(problem_, *best_, minos_); warning && fit_.stop_signal == 0)
      fit_.warnings.push_back(fmt::format("line {}: {}", minos_line_, *warning));
    add_remarks(fit_, setup_, spectra_, selections_);
    return std::move(fit_);
  }

 private:
  /// Returns why it failed.
  std::string carry_out(Command const& command) {
    if (command.kind > Kind::minos) {
      if (command.kind == Kind::fit_range) set_ranges(command.ranges);
      for (std::size_t const i : command.parameters) fixed_[i] = command.kind == Kind::fix;
      for (std::size_t i = 0; i < fixed_.size() && command.kind == Kind::restore; ++i)
        fixed_[i] = fixed_[i] && setup_.parameters[i].fixed;
      changed_ = true;
      return {};
    }
    bool const wants_minimum = command.kind != Kind::hesse;
    if (changed_ || (wants_minimum && !fit_.minimised)) {
      apply_changes();
      best_.reset();
      fit_.minimised = false;
      minos_.clear();
      best_ = wants_minimum ? fitter_->minimize() : fitter_->errors();
      evaluations_ += best_->evaluations;
      if (best_->undetermined && wants_minimum) hold_redundant_scale();
      fit_.minimised = wants_minimum;
      for (std::size_t i = 0; i < fixed_.size(); ++i) problem_.parameters[i].value = best_->values[i];
      if (!best_->converged) return (wants_minimum ? "the fit did not converge: " : "HESSE failed: ") + best_->failure;
    }
    if (command.kind == Kind::minos && minos_.empty()) minos(command.line);
    return {};
  }

  /// A userFcn may have a scale of its own, and an `asymmetry` before it then adds nothing. If holding that costs
  /// nothing and lets the fit converge, it stays held.
  void hold_redundant_scale() {
    for (std::size_t const i : scales_of_user_functions(setup_)) {
      auto& parameter = problem_.parameters[i];
      if (parameter.fixed) continue;
      parameter.fixed = true;
      auto held = fitter_->minimize();
      evaluations_ += held.evaluations;
      fixed_[i] = parameter.fixed = held.converged && held.minimum < best_->minimum + 1e-4;
      if (!parameter.fixed) continue;
      best_ = std::move(held);
      fit_.warnings.push_back(
          fmt::format("{} is held at {}, since the userFcn that it multiplies has a scale of its own. The data "
                      "determine only their product",
                      parameter.name, parameter.value));
      return;
    }
  }

  /// The minimum and its parabolic errors stand even where this fails.
  void minos(Index line) {
    if (catch_signals_) catch_signals_();
    hears_signals_ = static_cast<bool>(catch_signals_);
    minos_line_ = line;
    fitter_->profile_all(*best_, minos_);
  }

  void set_ranges(std::vector<Range> const& ranges) {
    ranges_.clear();
    for (std::size_t k = 0; k < spectra_.size(); ++k)
      ranges_.push_back(ranges.empty() ? *setup_.runs[k].range : ranges[ranges.size() == 1 ? 0 : k]);
  }

  void apply_changes() {
    changed_ = false;
    for (std::size_t i = 0; i < fixed_.size(); ++i)
      problem_.parameters[i].fixed = fixed_[i] || !users_.contains(problem_.parameters[i].name);
    if (ranges_.empty()) return;
    if (fitter_) earlier_seconds_ += fitter_->seconds();
    fitter_.reset();
    selections_.resize(spectra_.size());
    runtime::on_host_threads(spectra_.size(), [&](std::size_t k) {
      selections_[k] = select(spectra_[k], ranges_[k]);
      fill(problem_.sets[k], spectra_[k], selections_[k], setup_.runs[k].line());
    });
    ranges_.clear();
    problem_.uncounted = 0;
    for (auto const& selection : selections_) problem_.uncounted += selection.count - selection.counted;
    fitter_.emplace(context_, problem_);
  }

  minimize::Result without_errors() {
    apply_changes();
    std::size_t const n = fixed_.size();
    return {problem_.start(), std::vector(n, unknown), std::vector(n * n, unknown), fitter_->statistic()};
  }

  void look_for_aliasing() {
    fit::Curves const curves(problem_, fit_.run.result.values);
    for (std::size_t k = 0; k < spectra_.size() && !fit_.is_aliased; ++k) {
      fit_.is_aliased = spectra_[k].x.empty() && is_aliased(curves, k, problem_.sets[k].x);
      if (fit_.is_aliased)
        fit_.warnings.push_back(fmt::format(
            "line {}: the model oscillates faster than the {:.4g} MHz that these packed bins can follow, so "
            "a lower frequency fits as well. Limit the frequency, or pack fewer bins",
            setup_.runs[k].line(), 0.5 / spectra_[k].step));
    }
  }

  /// From a phase, towards 0; but not where it reaches its argument through a function that makes that matter.
  void remove_whole_turns() {
    auto& values = fit_.run.result.values;
    auto turned = values;
    fit::Curves const before(problem_, values);
    fit::Curves const after(problem_, turned);
    for (std::size_t i = 0; i < values.size(); ++i) {
      auto& parameter = problem_.parameters[i];
      if (parameter.fixed || !phases_.contains(parameter.name) || std::abs(values[i]) < 360) continue;
      turned[i] = std::fmod(values[i], 360);
      auto const unchanged = [&](std::size_t set) {
        auto const& all = problem_.sets[set].x;
        std::vector const x{all.front(), all[all.size() / 7], all[all.size() / 3], all.back()};
        auto const old = before.at(set, x);
        return std::equal(old.begin(), old.end(), after.at(set, x).begin(),
                          [](double a, double b) { return std::abs(a - b) <= 1e-9 * std::abs(a) + 1e-12; });
      };
      auto const& sets = users_.at(parameter.name);
      if (turned[i] >= parameter.lower && turned[i] <= parameter.upper &&
          std::all_of(sets.begin(), sets.end(), unchanged))
        parameter.value = values[i] = turned[i];
      turned[i] = values[i];
    }
  }

  runtime::Context context_;  ///< whose progress also listens for signals
  Setup const& setup_;
  std::vector<Spectrum> const& spectra_;
  std::function<void()> const& catch_signals_;
  bool hears_signals_ = false;
  Fit fit_;
  fit::Problem& problem_;
  std::map<std::string, std::vector<std::size_t>> users_;  ///< the sets that use each parameter
  std::set<std::string> phases_;
  std::vector<bool> fixed_;
  std::vector<Range> ranges_;  ///< empty once they are in effect
  std::vector<Selection> selections_;
  bool changed_ = true;
  std::optional<fit::Fitter> fitter_;
  std::optional<minimize::Result> best_;
  std::vector<minimize::Interval> minos_;
  Index minos_line_ = 0;
  double earlier_seconds_ = 0;
  int evaluations_ = 0;
};

}  // namespace

Fit run_commands(runtime::Context const& context, Setup const& setup, std::vector<Spectrum> const& spectra,
                 std::function<void()> const& catch_signals) {
  return Session(context, setup, spectra, catch_signals).run();
}

}  // namespace granary::musr
