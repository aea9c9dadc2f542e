#include "apps/job/batch_script.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <granary/error.hpp>

#include "apps/cli/shell.hpp"
#include "io/text/text.hpp"

namespace granary::app {
namespace {

std::string clock_text(Index seconds) {
  return fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

/// Ranks in blocks by node, each on its own cores. granary gives the k-th rank of a node its k-th GPU.
std::string launch_flags(JobRequest const& job) {
  auto const program = std::filesystem::path(job.launcher.front()).filename().string();
  Index const ranks = job.nodes * job.ranks_per_node;
  if (program == "srun")
    return fmt::format(R"( --ntasks={} --cpus-per-task="$cores" --cpu-bind=cores --kill-on-bad-exit)", ranks);
  if (program == "aprun") return fmt::format(R"( -n {} -N {} -d "$cores" -cc depth)", ranks, job.ranks_per_node);
  if (!program.starts_with("mpirun") && !program.starts_with("mpiexec")) return "";
  if (!job.open_mpi) return fmt::format(R"( -n {} -ppn {} -bind-to "core:$cores")", ranks, job.ranks_per_node);
  return fmt::format(
      R"( -n {} --map-by "ppr:{}:node:PE=$cores" --bind-to core -x OMP_NUM_THREADS -x OMP_PROC_BIND -x OMP_PLACES)",
      ranks, job.ranks_per_node);
}

std::string body(JobRequest const& job, std::string const& cores) {
  std::string text;
  // Before `set -u`, which module systems do not survive.
  if (!job.modules.empty()) text += fmt::format("module load {} || exit\n", shell_line(job.modules));
  return text +
         fmt::format(
             "set -eu\n{}\nexport OMP_NUM_THREADS={} OMP_PROC_BIND=spread OMP_PLACES=cores\nexec {}{} \\\n  {}\n",
             cores, job.threaded ? "$cores" : "1", shell_line(job.launcher), launch_flags(job),
             shell_line(job.command));
}

}  // namespace

void require_directive_word(std::string const& word) {
  auto const allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-.,@/").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (word.empty() || word.size() > 200 || word.starts_with('-') || !std::all_of(word.begin(), word.end(), allowed))
    throw InputError(
        fmt::format("found '{}', but a name of letters, digits and _ - . , @ / is wanted", io::excerpt(word)));
}

std::string slurm_script(JobRequest const& job) {
  std::string text = "#!/bin/bash\n";
  auto const directive = [&](std::string const& name, auto const& value) {
    text += fmt::format("#SBATCH --{}={}\n", name, value);
  };
  directive("job-name", job.name);
  directive("nodes", job.nodes);
  directive("ntasks-per-node", job.ranks_per_node);
  directive("time", clock_text(job.seconds));
  if (job.cores_per_rank) directive("cpus-per-task", *job.cores_per_rank);
  text += job.cores_per_rank ? "#SBATCH --threads-per-core=1\n" : "#SBATCH --exclusive\n";
  if (job.gpus_per_node > 0) {
    directive("gpus-per-node", fmt::format("{}{}", job.gpu_type ? *job.gpu_type + ':' : "", job.gpus_per_node));
    directive("gres-flags", "enforce-binding");
  }
  if (job.account) directive("account", *job.account);
  if (job.partition) directive("partition", *job.partition);
  if (job.megabytes) directive("mem", fmt::format("{}M", *job.megabytes));
  if (job.checkpoints)
    directive("signal", fmt::format("{}USR1@{}", job.launcher.front().ends_with("srun") ? "" : "B:",
                                    std::min<Index>(120, job.seconds / 4)));
  auto const whole_node =
      fmt::format("cores=$(($(lscpu --parse=socket,core | grep -v '^#' | sort -u | wc -l) / {}))", job.ranks_per_node);
  return text + '\n' + body(job, job.cores_per_rank ? fmt::format("cores={}", *job.cores_per_rank) : whole_node);
}

std::string pbs_script(JobRequest const& job) {
  Index const cores = job.cores_per_rank.value_or(1);
  auto select = fmt::format("{}:ncpus={}:mpiprocs={}:ompthreads={}", job.nodes, job.ranks_per_node * cores,
                            job.ranks_per_node, job.threaded ? cores : 1);
  if (job.gpus_per_node > 0) select += fmt::format(":ngpus={}", job.gpus_per_node);
  if (job.gpu_type) select += ":gpu_type=" + *job.gpu_type;
  if (job.megabytes) select += fmt::format(":mem={}mb", *job.megabytes);
  auto text = fmt::format(
      "#!/bin/bash\n#PBS -N {}\n#PBS -l select={}\n#PBS -l place=scatter\n#PBS -l walltime={}\n#PBS -j oe\n", job.name,
      select, clock_text(job.seconds));
  if (job.account) text += fmt::format("#PBS -A {}\n", *job.account);
  if (job.partition) text += fmt::format("#PBS -q {}\n", *job.partition);
  return text + "\ncd \"$PBS_O_WORKDIR\" || exit\n" + body(job, fmt::format("cores={}", cores));
}

}  // namespace granary::app
