#include "apps/kernels/wilson/steps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/text/text.hpp"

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
        if (pair) last[(*pair)[0]] = last[(*pair)[1]] = k;
  }
  return last;
}

/// The most QuarkFields that live at once. A sink without smearing shares its propagator's.
Index most_quark_fields(io::ChromaInput const& input) {
  auto last = last_uses(input);
  std::vector<Index> freed_after(last.size());
  std::vector<bool> has_own(last.size());
  for (StepNumber k = last.size(); k-- > 0;) {
    auto const* sink = std::get_if<io::SinkStep>(&input.steps[k].work);
    if (sink != nullptr && sink->smearing.steps == 0) {
      last[sink->propagator] = std::max(last[sink->propagator], last[k]);
    } else if (sink != nullptr || (std::holds_alternative<io::PropagatorStep>(input.steps[k].work) && last[k] > k)) {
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
      std::visit([this](auto const& work) { take(work); }, run_.input.steps[step_].work);
    } catch (runtime::TooLarge const& error) {
      fail(impossible, error.what());
    } catch (ResourceError const& error) {
      if (context_.ranks.size() > 1) throw;  // the others may know nothing of it
      fail(impossible, error.what());
    }
  }

  [[nodiscard]] io::StepResult& result() const { return run_.results[step_]; }

  void fail(Status status, std::string const& why) {
    auto const& file = run_.input.steps[step_].xml_file;
    taken_.problems.push_back(
        {status,
         fmt::format("{} is {}: {}.{}", step_name(run_, step_), result().made ? "incomplete" : "missing", why,
                     file && !result().made ? fmt::format(" {} is not written.", io::excerpt(*file, 300)) : "")});
  }

  void take(io::OmittedStep const& /*work*/) {}

  void take(io::IdleStep const& /*work*/) { result().made = true; }

  void take(io::SourceStep const& work) {
    if (last_use_[step_] > step_) return;  // its first propagator makes it
    result().correlator = driver_.measure_source(work.source);
    result().made = true;
  }

  void take(io::PropagatorStep const& work) {
    Request request = request_;
    request.field = last_use_[step_] > step_;
    request.title = "solving " + io::excerpt(work.task.name);
    if (propagator_count_ > 1) request.title += fmt::format(" (propagator {} of {})", ++begun_, propagator_count_);
    if (int const signal = context_.stop_signal(); signal != 0) throw runtime::Interrupted(signal);
    result().propagator = driver_.propagate(work.task, request);
    result().made = true;
    fields_[step_] = std::move(result().propagator.field);
    run_.results[work.source].correlator = result().propagator.source_correlator;
    run_.results[work.source].made = true;
  }

  void take(io::SinkStep const& work) {
    auto field = fields_[work.propagator];
    if (!field) return fail(untrusted, step_name(run_, work.propagator) + " has no result");
    result().unsmeared_correlator = field->correlator;
    if (work.smearing.steps > 0) field = driver_.smear(*field, run_.input.source_of(step_).source, work.smearing);
    if (!all_finite(field->correlator)) return fail(untrusted, "its smearing has gone beyond the range of f64");
    result().correlator = field->correlator;
    result().made = true;
    fields_[step_] = std::move(field);
  }

  void take(io::SpectrumStep const& work) {
    auto const momenta = momenta_up_to(work.largest_momentum_square, work.average_momenta);
    result().mesons.resize(work.sink_pairs.size());
    std::optional<StepNumber> lacking;
    for (std::size_t k = 0; k < work.sink_pairs.size(); ++k) {
      if (!work.sink_pairs[k]) continue;
      auto const [first, second] = *work.sink_pairs[k];
      if (!fields_[first] || !fields_[second]) {
        lacking = fields_[first] ? second : first;
        continue;
      }
      Source const& source = run_.input.source_of(first).source;
      result().mesons[k] = work.mesons ? driver_.mesons(*fields_[first], *fields_[second], source, momenta) : Mesons();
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
  Index propagator_count_ = count_propagators(run_.input);
  Index begun_ = 0;
  StepNumber step_ = 0;
  StepsTaken taken_;
};

}  // namespace

void require_room_for_steps(runtime::Context const& context, io::ChromaRun const& run, Request const& request,
                            bool reads_links) {
  Index const whole_propagators = most_quark_fields(run.input) + (request.values ? count_propagators(run.input) : 0);
  Index const kept = spinor_width * (source_columns * whole_propagators + (request.values ? 1 : 0));
  // A meson's number is held in the answer, in an XML tree, and as the text of both.
  constexpr double bytes_for_a_number = 600;
  double numbers = 0;
  for (auto const& step : run.input.steps) {
    auto const* spectrum = std::get_if<io::SpectrumStep>(&step.work);
    if (spectrum == nullptr || !spectrum->mesons) continue;
    Index const momenta = std::ssize(momenta_up_to(spectrum->largest_momentum_square, spectrum->average_momenta));
    for (auto const& pair : spectrum->sink_pairs)
      if (pair)
        numbers += static_cast<double>(meson_count * momenta *
                                       run.input.extents[run.input.source_of((*pair)[0]).source.decay]);
  }
  require_memory(context, run.partition, 2 * std::max<Index>(reads_links ? link_width : 1, kept),
                 numbers * bytes_for_a_number);
}

StepsTaken take_steps(runtime::Context const& context, Driver const& driver, Request const& request,
                      io::ChromaRun& run) {
  return StepTaker(context, driver, request, run).take_all();
}

std::string step_name(io::ChromaRun const& run, StepNumber step) {
  auto const& [work, element, file] = run.input.steps[step];
  if (auto const* solve = std::get_if<io::PropagatorStep>(&work))
    return "the propagator " + io::excerpt(solve->task.name);
  if (auto const* sink = std::get_if<io::SinkStep>(&work)) return "the sink " + io::excerpt(sink->name);
  if (!element) return "the source";
  return fmt::format("the {} on line {}", io::excerpt((*element)["Name"].keyword()), element->line());
}

}  // namespace granary::app
