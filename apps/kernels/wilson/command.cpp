#include <fmt/format.h>

#include "apps/commands.hpp"
#include "apps/job/kernel.hpp"
#include "apps/job/same_input.hpp"
#include "apps/kernels/wilson/answer.hpp"
#include "apps/kernels/wilson/presenter.hpp"
#include "core/wilson/host/driver.hpp"
#include "io/results/output_file.hpp"
#include "io/text/text.hpp"
#include "io/wilson/chroma.hpp"
#include "io/wilson/gauge_file.hpp"

namespace granary::app {
namespace {

using namespace wilson;

/// The benchmark's field has a plaquette like that of a simulation, and its quark takes some forty iterations.
constexpr Start benchmark_field{0.22, 1974};
constexpr double benchmark_mass = -0.1;

Flag four_numbers(std::string names, std::string help, std::vector<Index>& target) {
  Flag flag = extents_flag(std::move(names), "X Y Z T", std::move(help), target, 1);
  flag.least_words = flag.most_words = directions;
  return flag;
}

std::optional<Coordinates> coordinates(std::vector<Index> const& values) {
  return values.empty() ? std::nullopt : std::optional(Coordinates{values[0], values[1], values[2], values[3]});
}

class Wilson : public Kernel {
 public:
  Wilson()
      : Kernel({.divides_among_ranks = true,
                .sweep_sizes = doubling_sizes(4, 64, true),
                .presenter = &wilson_presenter()}) {}

  [[nodiscard]] About about() const override {
    return {"wilson",
            "Solve for Wilson quark propagators from Chroma's input, divided among the ranks",
            {"granary wilson -i examples/propagator.ini.xml -o out.xml",
             "granary wilson --lattice 8 8 8 8 --precision f32"}};
  }

 protected:
  Flags own_flags() override {
    return {
        input_flag("Chroma's input XML. An output named *.xml is written as Chroma's, instead of HDF5."),
        four_numbers("--lattice", "Sites of a generated field (default: 16 16 16 16)", lattice_),
        four_numbers("-geom,--geom", "Ranks along each direction (default: for the least halo)", geometry_),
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
    if (tolerance_ && !(*tolerance_ > 0 && *tolerance_ < 1)) throw InputError("--tolerance must be between 0 and 1");
    if (output_ && io::lower_case(*output_).ends_with(".xml")) xml_ = std::exchange(output_, std::nullopt);
    ranks.together([&] {
      if (input_) chroma_ = io::read_chroma_input(*input_);
      if (!ranks.is_root()) return;
      std::vector<std::optional<std::string>> taken{input_, profile_};
      for (auto const& path : {output_, xml_, propagator_}) {
        if (!path) continue;
        for (auto const& name : {*path, failed_name(*path)}) {
          if (io::is_lattice_input(name)) taken.emplace_back(name);
          for (auto const& other : taken)
            if (other && io::same_file(name, *other))
              throw InputError(fmt::format("an output would replace {}; give it another name than {}", *other, *path));
        }
        io::OutputFile::require_writable(*path);
        taken.insert(taken.end(), {path, failed_name(*path)});
      }
    });
    if (chroma_) require_same_input(ranks, *input_, chroma_->text);
  }

  Outcome solve(Job const& job) override {
    auto const& context = job.context;
    auto const partition = about_input([&] {
      return Partition({chroma_->extents, coordinates(geometry_)}, context.ranks.size());
    });
    auto const run = std::make_shared<WilsonRun>(WilsonRun{partition, chroma_->text});
    for (auto const& task : chroma_->tasks) run->tasks.push_back(with_flags(task, precision_));
    for (auto const& warning : chroma_->warnings) context.warn(warning);
    std::optional<io::GaugeHeader> header;
    context.ranks.together([&] {
      if (chroma_->gauge_file) header = io::read_gauge_header(*chroma_->gauge_file, chroma_->extents);
      require_room_for(context, *run, header.has_value());
    });
    if (header && !header->word_sum && !header->scidac_sums)
      context.warn(header->path + " has no checksum" + (header->has_extents ? "" : ", and does not state its extents"));
    Driver const driver(context, run->partition,
                        header ? io::read_links(context.ranks, *header, run->partition.sites(context.ranks.rank()))
                               : std::vector<double>(),
                        chroma_->start);
    run->observables = driver.observe();
    if (header) io::require_averages(*header, run->observables);

    for (auto const& task : run->tasks)
      run->propagators.push_back(driver.propagate(task, rhs_count(), propagator_.has_value()));

    Task const first = run->tasks.empty() ? with_flags({}, precision_) : run->tasks.front();
    std::vector<Measurement> rates{driver.time_dslash(first, 1)};
    if (!run->tasks.empty())
      rates.push_back(context.times_only_the_solve() ? run->propagators.front().rate
                                                     : driver.time_solve(first, rhs_count()));
    return outcome_of(job, run, rates);
  }

  Outcome benchmark(Job const& job, Benchmark const& problem) override {
    auto const run = generated_run(job.context, problem.by_size(8, 16, 32), problem.precision);
    Driver const driver(job.context, run->partition, {}, benchmark_field);
    run->observables = driver.observe();
    Task const& task = run->tasks.front();
    std::vector<Measurement> rates{driver.time_dslash(task, 1)};
    if (rhs_count_ != 1) rates.push_back(driver.time_dslash(task, rhs_count()));
    for (auto const& rate : driver.time_both_precisions(task)) rates.push_back(rate);
    if (!problem.in_suite) run->propagators.push_back(driver.propagate(task, rhs_count(), propagator_.has_value()));
    return outcome_of(job, run, rates);
  }

  Outcome sweep_point(Job const& job, SweepPoint const& point) override {
    auto const run = generated_run(job.context, point.size, point.precision);
    Driver const driver(job.context, run->partition, {}, benchmark_field);
    run->observables = driver.observe();
    return outcome_of(job, run, {driver.time_dslash(run->tasks.front(), 1, true)});
  }

 private:
  [[nodiscard]] Outcome outcome_of(Job const& job, std::shared_ptr<WilsonRun const> const& run,
                                   std::vector<Measurement> rates) const {
    Outcome result = wilson_outcome(run);
    result.rates = std::move(rates);
    result.extra_outputs = extra_outputs(job, run);
    return result;
  }

  void require_room_for(runtime::Context const& context, WilsonRun const& run, bool reads_links) const {
    Index const kept = propagator_ ? spinor_width * (source_columns * std::ssize(run.tasks) + 1) : 0;
    require_memory(context, run.partition, 2 * std::max<Index>(reads_links ? link_width : 1, kept));
  }

  [[nodiscard]] std::optional<int> rhs_count() const {
    return rhs_count_ ? std::optional<int>(*rhs_count_) : std::nullopt;
  }

  [[nodiscard]] Task with_flags(Task task, std::optional<runtime::Precision> precision) const {
    if (solver_) task.inverter.method = solver_ == "cg" ? Method::cg : Method::bicgstab;
    if (tolerance_) task.inverter.tolerance = *tolerance_;
    if (precision) task.inverter.mixed = precision == runtime::Precision::f32;
    if (links_) task.inverter.compress = links_ == "12";
    return task;
  }

  /// On a lattice with this extent in every direction, unless --lattice gives one.
  [[nodiscard]] std::shared_ptr<WilsonRun> generated_run(runtime::Context const& context, Index extent,
                                                         std::optional<runtime::Precision> precision) const {
    int const ranks = context.ranks.size();
    Lattice const lattice{coordinates(lattice_).value_or(Coordinates{extent, extent, extent, extent}),
                          coordinates(geometry_)};
    auto run = std::make_shared<WilsonRun>(
        WilsonRun{Partition(lattice_.empty() ? grown_to_fit(lattice, ranks) : lattice, ranks)});
    run->tasks = {with_flags({"propagator", {}, {mass_.value_or(benchmark_mass)}, {}}, precision)};
    context.ranks.together([&] { require_room_for(context, *run, false); });
    return run;
  }

  /// The job must outlive them.
  [[nodiscard]] std::vector<ExtraOutput> extra_outputs(Job const& job,
                                                       std::shared_ptr<WilsonRun const> const& run) const {
    auto const write_xml = [&job, run](Outcome const& /*outcome*/, std::string const& path) {
      job.context.ranks.together([&] {
        if (job.writes_files)
          io::write_text_file(
              path, io::chroma_output(run->input_text, run->partition, run->observables, run->tasks, run->propagators));
      });
    };
    auto const write_propagators = [this, &job, run](Outcome outcome, std::string const& path) {
      outcome.fields = propagator_fields(*run);
      write(job, outcome, path);
    };
    std::vector<ExtraOutput> outputs;
    if (xml_) outputs.push_back({*xml_, write_xml});
    if (propagator_) outputs.push_back({*propagator_, write_propagators});
    return outputs;
  }

  std::vector<Index> lattice_, geometry_;
  std::optional<double> mass_, tolerance_;
  std::optional<std::string> solver_, links_, propagator_, xml_;
  std::optional<Index> rhs_count_;
  std::optional<io::ChromaInput> chroma_;
};

}  // namespace

std::unique_ptr<Kernel> wilson_command() {
  return std::make_unique<Wilson>();
}

}  // namespace granary::app
