// Batch scripts for Slurm and PBS.
#pragma once

#include <granary/index.hpp>
#include <optional>
#include <string>
#include <vector>

namespace granary::app {

/// The texts that go into directives must have passed `require_directive_word`.
struct JobRequest {
  Index nodes = 1;
  Index ranks_per_node = 1;
  Index gpus_per_node = 0;
  std::optional<Index> cores_per_rank;  ///< without it, the ranks divide whole nodes
  Index seconds = 0;
  std::optional<Index> megabytes;  ///< per node
  std::string name = "granary";
  std::optional<std::string> account, partition, gpu_type;
  std::vector<std::string> modules;
  std::vector<std::string> launcher;
  bool open_mpi = true;  ///< otherwise mpirun is taken for Hydra's
  bool threaded = true;  ///< whether kernels run on the cores
  bool checkpoints = false;
  std::vector<std::string> command;
};

/// Throws InputError unless no scheduler can read more into the word than one value.
void require_directive_word(std::string const& word);

std::string slurm_script(JobRequest const& job);
/// For PBS Professional and OpenPBS. Needs `cores_per_rank`.
std::string pbs_script(JobRequest const& job);

}  // namespace granary::app
