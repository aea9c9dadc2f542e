#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "apps/commands.hpp"
#include "apps/job/kernel.hpp"
#include "apps/job/remark_log.hpp"
#include "apps/job/same_input.hpp"
#include "apps/job/signals.hpp"
#include "apps/kernels/wilson/answer.hpp"
#include "apps/kernels/wilson/presenter.hpp"
#include "apps/kernels/wilson/steps.hpp"
#include "io/results/output_file.hpp"
#include "io/text/text.hpp"
#include "io/wilson/chroma.hpp"
#include "io/wilson/field_file.hpp"

namespace granary::app {
namespace {

using namespace wilson;

/// The benchmark's field has a plaquette like that of a simulation, and its quark takes some forty iterations.
constexpr Start benchmark_field{Start::rough, 1974, 0.22};
constexpr double benchmark_mass = -0.1;

Flag four_numbers(std::string names, std::string help, std::vector<Index>& target) {
  Flag flag = extents_flag(std::move(names), "X Y Z T", std::move(help), target, 1);
  flag.least_words = flag.most_words = directions;
  return flag;
}

std::optional<Coordinates> coordinates(std::vector<Index> const& values) {
  return values.empty() ? std::nullopt : std::optional(Coordinates{values[0], values[1], values[2], values[3]});
}

std::filesystem::path whole_path(std::string const& path) {
  std::error_code unresolved;
  auto const resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path), unresolved);
  return unresolved ? std::filesystem::absolute(path) : resolved;
}

std::vector<std::string> files_read_by(io::ChromaInput const& input) {
  std::vector<std::string> files;
  if (input.gauge_file) files.push_back(*input.gauge_file);
  for (auto const& step : input.steps)
    if (auto const* read = std::get_if<io::ReadStep>(&step.work); read && !read->writer) files.push_back(read->path);
  return files;
}

/// After a signal.
std::string what_is_kept(io::ChromaRun const& run) {
  std::vector<std::string> kept;
  std::vector<std::string> lost;
  for (io::StepNumber k = 0; k < run.results.size(); ++k) {
    auto const& step = run.input.steps[k];
    bool const worth_naming = std::holds_alternative<io::WriteStep>(step.work) ||
                              std::holds_alternative<io::PropagatorStep>(step.work) ||
                              std::holds_alternative<io::SpectrumStep>(step.work);
    if (worth_naming || step.xml_file) (run.results[k].made ? kept : lost).push_back(step_name(run, k));
  }
  return (kept.empty() ? "Nothing was finished." : fmt::format("Kept: {}.", fmt::join(kept, ", "))) +
         (lost.empty() ? "" : fmt::format(" Not made: {}.", fmt::join(lost, ", ")));
}

class Wilson : public Kernel {
 public:
  Wilson()
      : Kernel({.divides_among_ranks = true,
                .sweep_sizes = doubling_sizes(4, 64, true),
                .presenter = &wilson_presenter()}) {}

  [[nodiscard]] About about() const override {
    return {"wilson",
            "Find Wilson or clover propagators and hadrons from Chroma's input, divided among the ranks",
            {"granary wilson -i examples/propagator.ini.xml -o out.xml",
             "granary wilson --lattice 8 8 8 8 --precision f32"}};
  }

 protected:
  Flags own_flags() override {
    return {
        input_flag("Chroma's input XML. An output named *.xml is written as Chroma's, and so is XMLDAT without -o."),
        four_numbers("--lattice", "Sites of a generated field (default: 16 16 16 16)", lattice_),
        four_numbers("-geom,--geom", "Ranks along each direction (default: for the least halo)", geometry_),
        four_numbers("-iogeom,--iogeom", "Accepted as Chroma's, and of no effect: each rank reads its own sites",
                     io_geometry_),
        real_flag("--clover", "C", "The clover coefficient on a generated field (default: none)", clover_),
        real_flag("--mass", "M", fmt::format("Of the quark on a generated field (default: {})", benchmark_mass), mass_),
        choice_flag("--solver", {"bicgstab", "cg"}, "Default: the input's, or bicgstab", solver_),
        real_flag("--tolerance", "TOL", "Of the relative residual (default: the input's, or 1e-10)", tolerance_, 0),
        precision_flag("Of the iteration; f32 has reliable updates in f64 (default: the input's, or f64)", precision_),
        choice_flag("--links", {"12", "18"}, "Reals kept of each link (default: the input's, or 12 where they suffice)",
                    links_),
        integer_flag("--sides", "N", "Right-hand sides to work on at once (default: up to 12, as memory allows)",
                     rhs_count_, 1, most_rhs),
        text_flag("--propagator", "FILE", "Write the propagators, with the results, to this HDF5 file", propagator_)};
  }

  void prepare(runtime::Ranks const& ranks) override {
    if (input_ && !lattice_.empty()) throw InputError("give either -i or --lattice");
    if (input_ && mass_) throw InputError("--mass is for a generated field; with -i, the mass is in the input");
    if (input_ && clover_) throw InputError("--clover is for a generated field; with -i, the action is in the input");
    if (tolerance_ && !(*tolerance_ > 0 && *tolerance_ < 1)) throw InputError("--tolerance must be between 0 and 1");
    if (output_ && io::lower_case(*output_).ends_with(".xml")) xml_ = std::exchange(output_, std::nullopt);
    ranks.together([&] {
      if (input_) chroma_ = io::read_chroma_input(*input_);
      if (ranks.is_root()) require_safe_outputs();
    });
    if (input_ && !output_ && !xml_) choose_default_output(ranks);
    if (auto const files = chroma_ ? files_read_by(*chroma_) : std::vector<std::string>(); !files.empty())
      require_same_files(ranks, files);
  }

  Outcome solve(Job const& job) override {
    auto const& context = job.context;
    auto const partition = about_input([&] {
      return Partition({chroma_->extents, coordinates(geometry_)}, context.ranks.size());
    });
    auto const run = std::make_shared<io::ChromaRun>(io::ChromaRun{*chroma_, partition});
    std::optional<io::StepNumber> first;
    for (io::StepNumber k = 0; k < run->input.steps.size(); ++k)
      if (auto* const step = std::get_if<io::PropagatorStep>(&run->input.steps[k].work)) {
        step->task = with_flags(step->task, precision_);
        first = first.value_or(k);
      }
    for (auto const& warning : chroma_->warnings) context.warn(warning);
    auto const driver = load_gauge_field(context, *run);
    Task const timed = first ? run->input.work<io::PropagatorStep>(*first).task : with_flags({}, precision_);
    std::vector<Measurement> rates{driver->time_dslash(timed, 1)};

    catch_stop_signals();
    StepsTaken taken = take_steps(context, *driver, request(), *run);
    if (first && run->results[*first].made) {
      Propagator const& propagator = run->results[*first].propagator;
      rates.push_back(propagator.rate);
      io::StepNumber const source = run->input.work<io::PropagatorStep>(*first).source;
      bool const can_repeat = std::holds_alternative<io::SourceStep>(run->input.steps[source].work);
      try {
        if (!context.times_only_the_solve() && taken.signal == 0 && !propagator.pion_correlator.empty()) {
          if (can_repeat) rates.back() = driver->time_solve(timed, rhs_count());
          if (hops_of(timed.action).has_clover()) rates.push_back(driver->time_clover(timed));
        }
      } catch (runtime::Interrupted const& stop) {
        taken.signal = stop.signal;
      }
    }
    Outcome result = outcome_of(job, run, rates);
    result.problems.insert(result.problems.end(), taken.problems.begin(), taken.problems.end());
    for (auto const& omission : chroma_->omissions) result.problems.push_back({untrusted, omission});
    if (taken.signal != 0) result.problems.push_back(stopped_by(taken.signal, what_is_kept(*run)));
    return result;
  }

  Outcome benchmark(Job const& job, Benchmark const& problem) override {
    auto const run = generated_run(job.context, problem.by_size(8, 16, 32), problem.precision);
    Driver const driver(job.context, run->partition, needs(*run), benchmark_field);
    run->observables = driver.observe();
    Task const& task = generated_task(*run);
    std::vector<Measurement> rates{driver.time_dslash(task, 1)};
    if (rhs_count_ != 1) rates.push_back(driver.time_dslash(task, rhs_count()));
    if (hops_of(task.action).has_clover()) rates.push_back(driver.time_clover(task));
    for (auto const& rate : driver.time_both_precisions(task)) rates.push_back(rate);
    StepsTaken const taken = problem.in_suite ? StepsTaken() : take_steps(job.context, driver, request(), *run);
    Outcome result = outcome_of(job, run, rates);
    result.problems.insert(result.problems.end(), taken.problems.begin(), taken.problems.end());
    return result;
  }

  Outcome sweep_point(Job const& job, SweepPoint const& point) override {
    auto const run = generated_run(job.context, point.size, point.precision);
    Driver const driver(job.context, run->partition, needs(*run), benchmark_field);
    run->observables = driver.observe();
    return outcome_of(job, run, {driver.time_dslash(generated_task(*run), 1, true)});
  }

 private:
  /// No output may replace an input or another output, under its own name or under that of a failed run.
  void require_safe_outputs() const {
    std::vector<std::optional<std::string>> outputs{output_, xml_, propagator_};
    std::set<std::filesystem::path> taken;
    for (auto const& path : {input_, profile_})
      if (path) taken.insert(whole_path(*path));
    std::set<std::string> stored_propagators;  // may replace their like
    if (chroma_) {
      for (auto const& path : files_read_by(*chroma_)) taken.insert(whole_path(path));
      for (auto const& step : chroma_->steps) {
        if (!std::holds_alternative<io::OmittedStep>(step.work)) outputs.push_back(step.xml_file);
        if (auto const* write = std::get_if<io::WriteStep>(&step.work)) {
          outputs.emplace_back(write->path);
          stored_propagators.insert(write->path);
        }
      }
    }
    for (auto const& path : outputs) {
      if (!path) continue;
      io::OutputFile::require_writable(*path);
      for (auto const& name : {*path, failed_name(*path)})
        if (!taken.insert(whole_path(name)).second ||
            (io::is_lattice_input(name) && !(stored_propagators.contains(*path) && io::is_propagator_file(name))))
          throw InputError(
              fmt::format("an output would replace {}, which is an input or another output; give it "
                          "another name than {}",
                          name, *path));
    }
  }

  /// Chroma's name. Since nobody asked for this file, a job also runs where it cannot be written.
  void choose_default_output(runtime::Ranks const& ranks) {
    xml_ = "XMLDAT";
    std::string obstacle;
    try {
      if (ranks.is_root()) require_safe_outputs();
    } catch (std::runtime_error const& error) {
      obstacle = error.what();
    }
    obstacle = ranks.broadcast(obstacle);
    if (obstacle.empty()) return;
    xml_.reset();
    chroma_->warnings.push_back(fmt::format("there is no -o, and the output XML cannot go to XMLDAT: {}", obstacle));
  }

  /// Also sets the run's observables.
  [[nodiscard]] std::unique_ptr<Driver const> load_gauge_field(runtime::Context const& context,
                                                               io::ChromaRun& run) const {
    std::optional<io::FieldHeader> header;
    context.ranks.together([&] {
      if (run.input.gauge_file) header = io::read_gauge_header(*run.input.gauge_file, run.input.extents);
      require_memory(context, run.partition, needs(run));
    });
    if (header && !header->has_checksum())
      context.warn(header->path + " has no checksum" + (header->has_extents ? "" : ", and does not state its extents"));
    SiteFeed const from_file = [&](SiteSink const& sink) {
      io::read_sites(context.ranks, *header, run.partition.sites(context.ranks.rank()), sink);
    };
    auto driver = std::make_unique<Driver const>(context, run.partition, needs(run), run.input.start,
                                                 header ? from_file : SiteFeed());
    if (header && !header->format_fault.empty())
      context.warn(header->format_fault + ". The record is ignored, since the links pass their checks.");
    run.observables = driver->observe();
    if (header) io::require_averages(*header, run.observables);
    if (header && !driver->links_are_special())
      context.warn(header->path +
                   " has links whose determinant is not 1. They are used as they are; were boundary "
                   "signs or staggered phases stored with them?");
    return driver;
  }

  [[nodiscard]] Outcome outcome_of(Job const& job, std::shared_ptr<io::ChromaRun const> const& run,
                                   std::vector<Measurement> rates) const {
    Outcome result = wilson_outcome(run);
    result.rates = std::move(rates);
    result.extra_outputs = extra_outputs(job, run);
    return result;
  }

  [[nodiscard]] std::optional<int> rhs_count() const {
    return rhs_count_ ? std::optional<int>(*rhs_count_) : std::nullopt;
  }

  [[nodiscard]] Request request() const { return {rhs_count(), propagator_.has_value()}; }

  [[nodiscard]] Needs needs(io::ChromaRun const& run) const { return needs_of_steps(run.input, request()); }

  [[nodiscard]] Task with_flags(Task task, std::optional<runtime::Precision> precision) const {
    if (solver_) task.inverter.method = solver_ == "cg" ? Method::cg : Method::bicgstab;
    if (tolerance_) task.inverter.tolerance = *tolerance_;
    if (precision) task.inverter.mixed = precision == runtime::Precision::f32;
    if (links_) task.inverter.compress = links_ == "12";
    return task;
  }

  /// On a lattice with this extent in every direction, unless --lattice gives one.
  [[nodiscard]] std::shared_ptr<io::ChromaRun> generated_run(runtime::Context const& context, Index extent,
                                                             std::optional<runtime::Precision> precision) const {
    int const ranks = context.ranks.size();
    Lattice const lattice{coordinates(lattice_).value_or(Coordinates{extent, extent, extent, extent}),
                          coordinates(geometry_)};
    Action const action{.mass = mass_.value_or(benchmark_mass),
                        .clover_spatial = clover_.value_or(0),
                        .clover_temporal = clover_.value_or(0)};
    Task const task = with_flags({"propagator", {}, action, {}}, precision);
    io::ChromaInput input;
    input.steps = {{io::SourceStep()}, {.work = io::PropagatorStep{0, task}, .quark = {task.name}}};
    auto run = std::make_shared<io::ChromaRun>(
        io::ChromaRun{input, Partition(lattice_.empty() ? grown_to_fit(lattice, ranks) : lattice, ranks)});
    context.ranks.together([&] { require_memory(context, run->partition, needs(*run)); });
    return run;
  }

  static Task const& generated_task(io::ChromaRun const& run) { return run.input.work<io::PropagatorStep>(1).task; }

  /// The job must outlive them.
  [[nodiscard]] std::vector<ExtraOutput> extra_outputs(Job const& job,
                                                       std::shared_ptr<io::ChromaRun const> const& run) const {
    auto const xml_writer = [&job](std::function<std::string(io::Remarks const&)> const& text) {
      return [&job, text](Outcome const& /*outcome*/, std::string const& path) {
        job.context.ranks.together([&] {
          if (job.writes_files) io::write_text_file(path, text(job.log.remarks()));
        });
      };
    };
    auto const write_propagators = [this, &job, run](Outcome outcome, std::string const& path) {
      outcome.fields = propagator_fields(*run);
      write(job, outcome, path);
    };
    std::vector<ExtraOutput> outputs;
    if (xml_)
      outputs.push_back({*xml_, xml_writer([run](auto const& remarks) { return io::chroma_output(*run, remarks); })});
    for (io::StepNumber k = 0; k < run->results.size(); ++k)
      if (auto const& file = run->input.steps[k].xml_file; file && run->results[k].made)
        outputs.push_back(
            {*file, xml_writer([run, k](auto const& remarks) { return io::chroma_step_output(*run, k, remarks); })});
    if (propagator_) outputs.push_back({*propagator_, write_propagators});
    return outputs;
  }

  std::vector<Index> lattice_, geometry_, io_geometry_;
  std::optional<double> mass_, clover_, tolerance_;
  std::optional<std::string> solver_, links_, propagator_, xml_;
  std::optional<Index> rhs_count_;
  std::optional<io::ChromaInput> chroma_;
};

}  // namespace

std::unique_ptr<Kernel> wilson_command() {
  return std::make_unique<Wilson>();
}

}  // namespace granary::app
