#include <fmt/format.h>

#include <filesystem>

#include "apps/cli/parser.hpp"
#include "apps/commands.hpp"
#include "apps/job/batch_script.hpp"
#include "apps/text/results_text.hpp"
#include "apps/text/terminal.hpp"
#include "core/runtime/host/session.hpp"
#include "core/runtime/host/topology.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

/// As in 500M, 64G or 64GB.
Index megabytes_in(std::string const& word) {
  auto text = io::lower_case(word);
  if (text.ends_with("ib")) {
    text.resize(text.size() - 2);
  } else if (text.ends_with('b')) {
    text.pop_back();
  }
  auto const power = text.empty() ? std::string_view::npos : std::string_view("mgt").find(text.back());
  auto const amount =
      power == std::string_view::npos ? std::nullopt : io::parse_number(io::trimmed(text.substr(0, text.size() - 1)));
  if (!(amount > 0 && amount < 1e9))
    throw InputError(fmt::format("found '{}', but an amount such as 64G is wanted", io::excerpt(word)));
  return static_cast<Index>(std::ceil(std::ldexp(*amount, 10 * static_cast<int>(power))));
}

class Jobscript : public Command {
 public:
  explicit Jobscript(Examples examples) : examples_(std::move(examples)) {}

  [[nodiscard]] About about() const override {
    return {"jobscript", "Print a batch script with the ranks, GPUs, binding and threads for this build", examples_};
  }

  Flags flags() override {
    auto const name = [](Flag flag) {
      flag.take = [take = flag.take](Flag::Words const& words) {
        require_directive_word(words.front());
        take(words);
      };
      return flag;
    };
    return {
        choice_flag("--scheduler", {"slurm", "pbs"}, "Required", scheduler_),
        integer_flag("--nodes", "N", "Default: 1", nodes_, 1, 1 << 20),
        integer_flag("--gpus-per-node", "G", "Each gets a rank (default: 1 in a GPU build, else 0)", gpus_, 0, 1024),
        name(text_flag("--gpu-type", "TYPE", "The site's name for the model", job_.gpu_type)),
        integer_flag("--ranks-per-node", "R", "Default: one for each GPU, else 1", ranks_, 1, 4096),
        integer_flag("--cores-per-rank", "C", "Default: 4 with GPUs, else a share of the whole node",
                     job_.cores_per_rank, 1, 4096),
        {"--time", "T", "As in 90m, 2h or 1-12:00:00; a plain number is minutes (default: 30)",
         [this](Flag::Words const& words) { seconds_ = duration_seconds(words.front(), 60); }},
        name(text_flag("--account", "NAME", "The account to charge", job_.account)),
        name(text_flag("--partition,--queue", "NAME", "Slurm's partition or PBS's queue", job_.partition)),
        {"--mem,--memory", "SIZE", "For each node, as in 64G",
         [this](Flag::Words const& words) { job_.megabytes = megabytes_in(words.front()); }},
        name(text_flag("--job-name", "NAME", "Default: granary", name_)),
        list_flag("--module,--modules", "NAME,...", "Modules to load", job_.modules),
        text_flag("--launcher", "WORDS", "As in 'srun --mpi=pmix' (default: srun for Slurm, mpiexec for PBS)",
                  launcher_),
        {.names = "COMMAND",
         .value = "COMMAND",
         .help = "After --: one of granary's commands with its flags, or another program",
         .take = [this](Flag::Words const& words) { job_.command = words; },
         .most_words = Flag::any_number,
         .optional = true,
         .verbatim = true}};
  }

  Status execute(Invocation const& invocation) override {
    if (!scheduler_) throw InputError("--scheduler slurm or --scheduler pbs is wanted");
    bool const slurm = scheduler_ == "slurm";
    bool const gpu_build = runtime::build().gpu;
    job_.nodes = nodes_.value_or(1);
    job_.gpus_per_node = gpus_.value_or(gpu_build || job_.gpu_type ? 1 : 0);
    job_.ranks_per_node = ranks_.value_or(std::max<Index>(job_.gpus_per_node, 1));
    job_.seconds = static_cast<Index>(std::ceil(seconds_));
    job_.name = name_.value_or(job_.name);
    job_.threaded = !gpu_build;
    job_.open_mpi = runtime::MpiSession::library_version().starts_with("Open MPI");
    if (job_.gpus_per_node == 0 && (gpu_build || job_.gpu_type))
      throw InputError("--gpus-per-node: this job needs at least 1");
    for (auto const& module : job_.modules)
      if (module.starts_with('-'))
        throw InputError(fmt::format("--modules: '{}' is no module's name", io::excerpt(module)));
    auto const launcher = launcher_.value_or(slurm ? "srun" : "mpiexec");
    for (auto const word : io::split(launcher, " ")) job_.launcher.emplace_back(word);
    if (job_.launcher.empty() || job_.launcher.front().starts_with('-'))
      throw InputError("--launcher: a program is wanted");
    settle_command();

    Terminal terminal(invocation.prints);
    if (!gpu_build && job_.gpus_per_node > 0)
      terminal.warn("the job asks for GPUs, but this granary was built for CPUs");
    if (job_.gpus_per_node > 0 && job_.ranks_per_node > job_.gpus_per_node) terminal.warn("ranks will share GPUs");
    if (!job_.cores_per_rank && job_.gpus_per_node > 0) job_.cores_per_rank = 4;
    if (!job_.cores_per_rank && !slurm) {
      job_.cores_per_rank = std::max<Index>(1, runtime::usable_cores() / job_.ranks_per_node);
      terminal.warn("the nodes are taken to have as many cores as this host; --cores-per-rank says otherwise");
    }
    if (invocation.prints) print(slurm ? slurm_script(job_) : pbs_script(job_));
    return done;
  }

 private:
  /// One of granary's commands is checked now, and not after a day in the queue. It will run this very program.
  void settle_command() {
    auto& words = job_.command;
    if (words.empty() || words.front().empty() || words.front().starts_with('-'))
      throw InputError("a command is wanted after --, as in: -- run --size large");
    auto const commands = all_commands();
    auto const is_first = [&](auto const& command) { return command->about().name == words.front(); };
    if (words.front() == "granary") {
      words.erase(words.begin());
    } else if (std::none_of(commands.begin(), commands.end(), is_first)) {
      return;
    }
    auto const request = parse_command_line(commands, words);
    job_.checkpoints = request.command != nullptr && request.command->writes_checkpoints();
    words.insert(words.begin(), std::filesystem::read_symlink("/proc/self/exe"));
  }

  JobRequest job_;
  std::optional<std::string> scheduler_, launcher_, name_;
  std::optional<Index> nodes_, gpus_, ranks_;
  double seconds_ = 1800;
  Examples examples_;
};

}  // namespace

std::unique_ptr<Command> jobscript_command(Examples examples) {
  return std::make_unique<Jobscript>(std::move(examples));
}

}  // namespace granary::app
