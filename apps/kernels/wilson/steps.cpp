#include "apps/kernels/wilson/steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "apps/job/computation.hpp"
#include "io/text/text.hpp"
#include "io/wilson/propagator_file.hpp"

namespace granary::app {
namespace {

using namespace wilson;
using io::StepNumber;

/// For each step, the last one that needs what it makes; itself if none does.
std::vector<StepNumber> last_uses(io::ChromaInput const& input) {
  std::vector<StepNumber> last(input.steps.size());
  for (StepNumber k = 0; k < last.size(); ++k) {
    auto const& work = input.steps[k].work;
    last[k] = k;
    if (auto const* solve = std::get_if<io::PropagatorStep>(&work)) last[solve->source] = k;
    if (auto const* sink = std::get_if<io::SinkStep>(&work)) last[sink->propagator] = k;
    if (auto const* spectrum = std::get_if<io::SpectrumStep>(&work))
      for (auto const& pair : spectrum->sink_pairs)
        if (pair) last[pair->first] = last[pair->second] = k;
    if (auto const* write = std::get_if<io::WriteStep>(&work)) last[write->object] = k;
  }
  return last;
}

/// The most QuarkFields that live at once. A sink without smearing shares its propagator's.
Index most_quark_fields(io::ChromaInput const& input) {
  auto last = last_uses(input);
  std::vector<Index> freed_after(last.size());
  std::vector<bool> has_own(last.size());
  for (StepNumber k = last.size(); k-- > 0;) {
    auto const& work = input.steps[k].work;
    auto const* sink = std::get_if<io::SinkStep>(&work);
    // A source is whole only while it is written.
    auto const* write = std::get_if<io::WriteStep>(&work);
    bool const writes_source =
        write != nullptr && std::holds_alternative<io::SourceStep>(input.steps[write->object].work);
    if (sink != nullptr && sink->smearing.is_idle()) {
      last[sink->propagator] = std::max(last[sink->propagator], last[k]);
    } else if (sink != nullptr || writes_source || std::holds_alternative<io::ReadStep>(work) ||
               (std::holds_alternative<io::PropagatorStep>(work) && last[k] > k)) {
      has_own[k] = true;
      ++freed_after[last[k]];
    }
  }
  Index most = 0;
  Index alive = 0;
  for (StepNumber k = 0; k < last.size(); ++k) {
    if (has_own[k]) most = std::max(most, ++alive);
    alive -= freed_after[k];
  }
  return most;
}

Index count_propagators(io::ChromaInput const& input) {
  return std::count_if(input.steps.begin(), input.steps.end(),
                       [](auto const& step) { return std::holds_alternative<io::PropagatorStep>(step.work); });
}

bool changes_links(io::ChromaStep const& step) {
  if (auto const* source = std::get_if<io::SourceStep>(&step.work)) return !source->source.smearing.links.empty();
  if (auto const* solve = std::get_if<io::PropagatorStep>(&step.work)) return !solve->task.links.empty();
  if (auto const* sink = std::get_if<io::SinkStep>(&step.work)) return !sink->smearing.links.empty();
  return std::holds_alternative<io::LinkStep>(step.work);
}

bool all_finite(std::vector<double> const& values) {
  return std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); });
}

class StepTaker {
 public:
  StepTaker(runtime::Context const& context, Driver const& driver, Request request, io::ChromaRun& run)
      : context_(context), driver_(driver), request_(std::move(request)), run_(run) {}

  StepsTaken take_all() {
    std::vector<std::vector<StepNumber>> last_used_by(last_use_.size());
    for (StepNumber k = 0; k < last_use_.size(); ++k) last_used_by[last_use_[k]].push_back(k);
    try {
      for (step_ = 0; step_ < last_use_.size(); ++step_) {
        take_one();
        for (StepNumber const spent : last_used_by[step_]) fields_[spent].reset();
      }
    } catch (runtime::Interrupted const& stop) {
      taken_.signal = stop.signal;
    }
    return taken_;
  }

 private:
  void take_one() {
    try {
      io::ChromaStep const& step = run_.input.steps[step_];
      if (!step.links.empty() && !std::holds_alternative<io::OmittedStep>(step.work))
        result().observables = driver_.observe(step.links);
      std::visit([this](auto const& work) { take(work); }, step.work);
    } catch (runtime::TooLarge const& error) {
      fail(impossible, error.what());
    } catch (ResourceError const& error) {
      if (context_.ranks.size() > 1) throw;  // the others may know nothing of it
      fail(impossible, error.what());
    }
  }

  [[nodiscard]] io::StepResult& result() const { return run_.results[step_]; }

  [[nodiscard]] io::Quark const& quark_of(StepNumber step) const { return run_.input.steps[step].quark; }

  void fail(Status status, std::string const& why) {
    auto const& file = run_.input.steps[step_].xml_file;
    taken_.problems.push_back(
        {status,
         fmt::format("{} is {}: {}.{}", step_name(run_, step_), result().made ? "incomplete" : "missing", why,
                     file && !result().made ? fmt::format(" {} is not written.", io::excerpt(*file, 300)) : "")});
  }

  void take(io::OmittedStep const& /*work*/) {}

  void take(io::IdleStep const& /*work*/) { result().made = true; }

  /// Whether a step before this one has left its field. If not, this one fails.
  bool has_field_of(StepNumber maker) {
    if (!fields_[maker]) fail(untrusted, step_name(run_, maker) + " has no result");
    return fields_[maker] != nullptr;
  }

  [[nodiscard]] bool is_described_source(StepNumber step) const {
    return std::holds_alternative<io::SourceStep>(run_.input.steps[step].work);
  }

  void keep(std::shared_ptr<QuarkField const> field) {
    result().correlator = field->correlator;
    result().made = true;
    fields_[step_] = std::move(field);
  }

  void take(io::LinkStep const& work) {
    result().smeared_observables = driver_.observe(work.smeared);
    result().made = true;
  }

  void take(io::SourceStep const& work) {
    bool const solved_last = std::holds_alternative<io::PropagatorStep>(run_.input.steps[last_use_[step_]].work);
    if (solved_last) return;  // its first propagator makes it
    result().correlator = driver_.measure_source(work.source);
    result().made = true;
  }

  void take(io::PropagatorStep const& work) {
    if (!is_described_source(work.source) && !has_field_of(work.source)) return;
    Request request = request_;
    request.source = fields_[work.source];
    request.field = last_use_[step_] > step_;
    request.title = "solving " + io::excerpt(work.task.name);
    if (propagator_count_ > 1) request.title += fmt::format(" (propagator {} of {})", ++begun_, propagator_count_);
    if (int const signal = context_.stop_signal(); signal != 0) throw runtime::Interrupted(signal);
    result().propagator = driver_.propagate(work.task, request);
    result().made = true;
    fields_[step_] = std::move(result().propagator.field);
    auto const& solves = result().propagator.solves;
    rough_[step_] = !std::all_of(solves.begin(), solves.end(), std::mem_fn(&Solved::converged));
    run_.results[work.source].correlator = result().propagator.source_correlator;
    run_.results[work.source].made = true;
  }

  void take(io::SinkStep const& work) {
    if (!has_field_of(work.propagator)) return;
    auto field = fields_[work.propagator];
    rough_[step_] = rough_[work.propagator];
    result().unsmeared_correlator = field->correlator;
    if (!work.smearing.is_idle()) field = driver_.smear(*field, work.smearing, quark_of(step_).origin.decay);
    if (!all_finite(field->correlator)) return fail(untrusted, "its smearing has gone beyond the range of f64");
    keep(field);
  }

  void take(io::WriteStep const& work) {
    if (!is_described_source(work.object) && !has_field_of(work.object)) return;
    auto const field = is_described_source(work.object)
                           ? driver_.source_field(run_.input.work<io::SourceStep>(work.object).source)
                           : fields_[work.object];
    // Like any output of a failed run, a propagator that did not converge replaces no older file.
    std::error_code absent;
    bool const spares_older = rough_[work.object] && std::filesystem::exists(work.path, absent);
    std::string const path = context_.ranks.broadcast(spares_older ? failed_name(work.path) : work.path);
    if (path != work.path) context_.warn(fmt::format("{} is left as it was; this run goes to {}", work.path, path));
    try {
      io::write_propagator(
          context_.ranks, run_.partition,
          {path, quark_of(work.object).record(), work.real_bytes, [&](Index first, std::span<double> numbers) {
             context_.progress("writing " + path, static_cast<double>(first) / run_.partition.sites(0).count);
             driver_.fetch(*field, first, numbers);
           }});
    } catch (ResourceError const& error) {
      return fail(impossible, error.what());
    }
    rough_[step_] = rough_[work.object];
    result().file = path;
    result().made = true;
  }

  void take(io::ReadStep const& work) {
    if (work.writer && !run_.results[*work.writer].made) return fail(untrusted, work.path + " has not been written");
    std::string const path = work.writer ? run_.results[*work.writer].file : work.path;
    rough_[step_] = work.writer && rough_[*work.writer];
    try {
      io::FieldHeader header;
      context_.ranks.together([&] { header = io::read_propagator_header(path, run_.input.extents); });
      if (!header.has_checksum()) context_.warn(path + " has no checksum");
      keep(driver_.load(
          [&](SiteSink const& sink) {
            io::read_sites(context_.ranks, header, run_.partition.sites(context_.ranks.rank()), sink);
          },
          quark_of(step_).origin.decay));
    } catch (InputError const& error) {
      fail(bad_input, error.what());
    }
  }

  void take(io::SpectrumStep const& work) {
    auto const momenta = momenta_up_to(work.largest_momentum_square, work.average_momenta);
    result().spectra.resize(work.sink_pairs.size());
    std::optional<StepNumber> lacking;
    for (std::size_t k = 0; k < work.sink_pairs.size(); ++k) {
      if (!work.sink_pairs[k]) continue;
      auto [first, second, request] = *work.sink_pairs[k];
      if (!fields_[first] || !fields_[second]) {
        lacking = fields_[first] ? second : first;
        continue;
      }
      request.momenta = momenta;
      result().spectra[k] = driver_.spectrum(*fields_[first], *fields_[second], quark_of(first).origin,
                                             run_.input.steps[step_].links, request);
      result().made = true;
    }
    if (lacking) {
      fail(untrusted, "it lacks " + step_name(run_, *lacking));
    } else if (!result().made) {
      fail(untrusted, "granary cannot make its sinks");
    }
  }

  runtime::Context const& context_;
  Driver const& driver_;
  Request request_;
  io::ChromaRun& run_;
  std::vector<StepNumber> last_use_ = last_uses(run_.input);
  std::vector<std::shared_ptr<QuarkField const>> fields_{last_use_.size()};
  std::vector<bool> rough_ = std::vector<bool>(last_use_.size());  ///< by step: whether it comes of a solve that failed
  Index propagator_count_ = count_propagators(run_.input);
  Index begun_ = 0;
  StepNumber step_ = 0;
  StepsTaken taken_;
};

}  // namespace

Needs needs_of_steps(io::ChromaInput const& input, Request const& request) {
  Needs needs{.quark_fields = most_quark_fields(input)};
  if (request.values) needs.host_reals = 2 * (quark_width * count_propagators(input) + spinor_width);
  for (auto const& step : input.steps) {
    needs.changed_links = needs.changed_links || changes_links(step);
    if (auto const* solve = std::get_if<io::PropagatorStep>(&step.work))
      needs.clover = needs.clover || hops_of(solve->task.action).has_clover();
    auto const* spectrum = std::get_if<io::SpectrumStep>(&step.work);
    if (spectrum == nullptr) continue;
    Index const momenta = std::ssize(momenta_up_to(spectrum->largest_momentum_square, spectrum->average_momenta));
    for (auto const& pair : spectrum->sink_pairs) {
      if (!pair) continue;
      // A hadron's number is held in the answer, in an XML tree, and as the text of both.
      constexpr double bytes_for_a_number = 600;
      int const hadrons = (pair->request.mesons ? meson_count : 0) + (pair->request.baryons ? baryon_count : 0);
      Index const slices = input.extents[input.steps[pair->first].quark.origin.decay];
      needs.other_host_bytes += bytes_for_a_number * static_cast<double>(hadrons * momenta * slices);
      needs.currents = needs.currents || pair->request.currents;
    }
  }
  return needs;
}

StepsTaken take_steps(runtime::Context const& context, Driver const& driver, Request const& request,
                      io::ChromaRun& run) {
  return StepTaker(context, driver, request, run).take_all();
}

std::string step_name(io::ChromaRun const& run, StepNumber step) {
  auto const& [work, element, file, links, quark] = run.input.steps[step];
  if (std::holds_alternative<io::PropagatorStep>(work) || std::holds_alternative<io::ReadStep>(work))
    return "the propagator " + io::excerpt(quark.name);
  if (std::holds_alternative<io::SinkStep>(work)) return "the sink " + io::excerpt(quark.name);
  if (auto const* write = std::get_if<io::WriteStep>(&work)) return "the file " + io::excerpt(write->path, 300);
  if (!element) return "the source";
  return fmt::format("the {} on line {}", io::excerpt((*element)["Name"].keyword()), element->line());
}

}  // namespace granary::app
