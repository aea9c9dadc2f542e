// What all computing commands share: start, check the output, compute, gather, write, print.
#pragma once

#include <nlohmann/json.hpp>

#include "apps/command.hpp"
#include "core/runtime/detail/context.hpp"
#include "io/detail/field_file.hpp"

namespace granary::runtime {
class KokkosSession;
}

namespace granary::app {

class Terminal;
using Json = nlohmann::ordered_json;

struct Job {
  runtime::Context context;
  runtime::KokkosSession const* session;
  io::Provenance const& provenance;
  std::optional<std::string> output;  ///< the path given to -o
  bool writes_files = true;           ///< on rank 0
};

struct Problem {
  Status status;
  std::string message;
};

struct Outcome;

/// A file beside the one of -o, under the same rules.
struct ExtraOutput {
  std::string path;
  /// Collective. It is given the outcome as it was judged, and where to write.
  std::function<void(Outcome const&, std::string const&)> write;
};

struct Outcome {
  std::vector<Measurement> rates;
  Json answer = Json::object();        ///< null if there is nothing to print
  std::vector<Problem> problems = {};  ///< beyond failed verification, which the rates show
  /// Writes the kernel's datasets, on rank 0.
  std::function<void(io::hdf5::Node const& file)> save = {};
  /// And those that are divided among the ranks. `save` or their functions must keep their values alive.
  std::vector<io::Field> fields = {};
  /// A file that has the datasets instead.
  std::optional<std::string> already_in = {};
  /// For --csv and for the table, where those are not about rates.
  std::function<std::string()> csv = {}, text = {};
  std::vector<ExtraOutput> extra_outputs = {};
};

/// Where an answer that cannot be trusted goes, if `path` exists.
std::string failed_name(std::string const& path);

/// Gives every rank the rates and problems of all ranks, each rate beside its peers.
void gather_rates(runtime::Ranks const& ranks, Outcome& outcome);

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
  /// Collective; completes the flags from files, before anything else.
  virtual void settle(runtime::Ranks const& /*ranks*/) {}
  /// If so, the user wants an answer more than a rate.
  [[nodiscard]] virtual bool has_input() const { return input_.has_value(); }
  /// If so, it runs no kernel and has no rates.
  [[nodiscard]] virtual bool only_looks() const { return false; }
  /// Collective.
  void write(Job const& job, Outcome const& outcome, std::string const& path) const;
  /// The flag -i. Without it, the command is a benchmark.
  Flag input_flag(std::string help);

  std::optional<std::string> input_, output_, profile_;

 private:
  void require_outputs() const;
  Status conclude(Job const& job, Outcome& outcome, Terminal& terminal) const;
  [[nodiscard]] bool output_replaces_input() const;

  std::optional<std::string> gpu_aware_, device_map_, tools_;
  std::optional<Index> repeat_, device_, threads_;
  bool json_ = false, csv_ = false, no_tune_ = false;
};

enum class SuiteSize { small, medium, large };

/// A command for one kernel. By default each rank solves the whole problem for itself, and keeps its own rates.
class Kernel : public Computation {
 public:
  Outcome outcome(Job const& job) final;

  /// Why this build cannot run it, if so.
  [[nodiscard]] virtual std::string unavailable() const { return ""; }
  /// Otherwise the suite leaves it out, unless it is asked for by name.
  [[nodiscard]] virtual bool needs_several_ranks() const { return false; }
  /// To take part in `sweep`, a kernel lists sizes here, ascending, in a measure of its own; they are tried until time
  /// or memory runs out. With `swept_size` set to one of them, `compute` generates a problem of that size, does no more
  /// than it must, and fills in the `cost` of its main rate, all but `transfer_seconds`. The sweep times copies of the
  /// cost's input and output, and keeps the rates that have a cost. commands/stream.cpp is the shortest example.
  [[nodiscard]] virtual std::vector<Index> sweep_sizes() const { return {}; }

  bool in_suite = false;  ///< also in a sweep
  std::optional<Index> swept_size;
  /// The generated problem where no flag says otherwise.
  SuiteSize size = SuiteSize::medium;
  std::optional<runtime::Precision> precision;

 protected:
  [[nodiscard]] virtual bool divides_among_ranks() const { return false; }
  /// Unless the kernel divides among ranks, the job has one rank.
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

  /// For `sweep_sizes`: 16, 32, 64, ...; with half steps 16, 24, 32, 48, ...
  static std::vector<Index> geometric(Index first, Index last, bool half_steps = false);
  /// Fills in a rate's cost, but for the real bytes and flops. The job does `work`, in the units of the rate's
  /// numerator.
  static void describe_job(Measurement& rate, std::string job, std::string counted, double work, double input_bytes,
                           double output_bytes);

  template <class T>
  [[nodiscard]] T by_size(T small, T medium, T large) const {
    return size == SuiteSize::small ? small : size == SuiteSize::medium ? medium : large;
  }
};

}  // namespace granary::app
