// What all computing commands share: start, check the output, compute, gather, write, print.
#pragma once

#include <nlohmann/json.hpp>

#include "apps/command.hpp"
#include "core/runtime/detail/context.hpp"
#include "io/detail/hdf5.hpp"

namespace granary::app {

using Json = nlohmann::ordered_json;

struct Job {
  runtime::Context context;
  std::optional<std::string> output;  ///< the path given to -o
  bool writes_files = true;           ///< on rank 0
  bool direct_mpi = false;            ///< whether MPI is handed device memory
};

struct Problem {
  Status status;
  std::string message;
};

struct Outcome {
  std::vector<Measurement> rates;
  Json answer = Json::object();
  std::vector<Problem> problems = {};  ///< beyond failed verification, which the rates show
  /// Writes the kernel's datasets. Called on all ranks, with the file on rank 0 and null elsewhere; it must throw on
  /// all ranks or on none.
  std::function<void(io::hdf5::Node const* file)> save = {};
  /// For --csv, where that is not a row for each rate.
  std::function<std::string()> csv = {};
};

class Computation : public Command {
 public:
  Flags flags() final;
  [[nodiscard]] bool computes() const final { return true; }
  Status execute(Invocation const& invocation) final;

  /// Collective, over the job's ranks.
  virtual Outcome outcome(Job const& job) = 0;

 protected:
  virtual Flags own_flags() = 0;
  /// Throws InputError on flags that contradict each other.
  virtual void validate() const {}
  /// The flag -i. Without it, the command is a benchmark.
  Flag input_flag(std::string help);

  std::optional<std::string> input_;

 private:
  void require_output() const;
  [[nodiscard]] bool output_replaces_input() const;

  std::optional<std::string> output_, gpu_aware_, device_map_, tools_;
  std::optional<Index> repeat_, device_, threads_;
  bool json_ = false, csv_ = false, no_tune_ = false;
};

enum class SuiteSize { small, medium, large };

/// A command for one kernel. By default each rank solves the whole problem for itself, and keeps its own rates.
class Kernel : public Computation {
 public:
  Outcome outcome(Job const& job) final;

  /// The generated problem where no flag says otherwise.
  SuiteSize size = SuiteSize::medium;
  std::optional<runtime::Precision> precision;

 protected:
  [[nodiscard]] virtual bool divides_among_ranks() const { return false; }
  /// Unless the kernel divides among ranks, the job has one rank and `save` is called on rank 0 alone.
  virtual Outcome compute(Job const& job) = 0;

  /// Runs `work`, and puts the input's name before any complaint about it.
  template <class Work>
  auto about_input(Work const& work) const {
    try {
      return work();
    } catch (InputError const& error) {
      throw InputError((input_ ? *input_ + ": " : "") + error.what());
    }
  }

  template <class T>
  [[nodiscard]] T by_size(T small, T medium, T large) const {
    return size == SuiteSize::small ? small : size == SuiteSize::medium ? medium : large;
  }
};

}  // namespace granary::app
