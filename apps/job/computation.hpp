// What all computing commands share: start, check the output, compute, gather, write, print.
#pragma once

#include "apps/job/call.hpp"

namespace granary::app {

class Terminal;

/// Where an answer that cannot be trusted goes, if `path` exists.
std::string failed_name(std::string const& path);

class Computation : public Command {
 public:
  Flags flags() final;
  [[nodiscard]] bool computes() const final { return true; }
  Status execute(Invocation const& invocation) final;
  /// Instead of `execute`.
  Reply call(Machine& machine, Call const& call);
  /// With the flags that it has been given.
  [[nodiscard]] runtime::KokkosSettings kokkos_settings() const;

 protected:
  /// A command that runs no kernels has no rates, and only looks at the machine.
  explicit Computation(bool runs_kernels = true) : runs_kernels_(runs_kernels) {}

  /// Those beyond the flags that all computing commands share.
  virtual Flags own_flags() = 0;
  /// Collective, before Kokkos starts. Throws InputError on flags that contradict each other, and may complete them
  /// from files.
  virtual void prepare(runtime::Ranks const& /*ranks*/) {}
  /// If so, a rank that cannot use its GPU is no error. Its placement says why, and it must run no kernel.
  [[nodiscard]] virtual bool goes_on_without_device() const { return false; }
  /// Collective, over the job's ranks.
  virtual Outcome outcome(Job const& job) = 0;

  /// The flag -i, which sets `input_`.
  Flag input_flag(std::string help);
  /// Marks another flag as one that names a user's problem. All ranks must find the same in the files that it names.
  Flag as_input(Flag flag);
  /// If so, the user wants an answer more than a rate.
  [[nodiscard]] bool has_input() const { return input_ || has_other_input_ || !given().empty(); }
  /// The arrays of a call; none in the program.
  [[nodiscard]] io::GivenArrays given() const;
  /// Collective, for a command whose -o names an array of another format. Returns that path, and leaves the job without
  /// an HDF5 output. Throws InputError if the array could replace one of the command's other files.
  std::string take_array_path(runtime::Ranks const& ranks);
  /// Collective.
  void write(Job const& job, Outcome const& outcome, std::string const& path) const;

  std::optional<std::string> input_, output_, profile_;
  Call const* call_ = nullptr;

 private:
  /// Collective, before Kokkos starts.
  void check_request(runtime::Ranks const& ranks);
  /// Without progress, signals and sensors.
  runtime::Context context_for(runtime::Ranks const& ranks, runtime::KokkosSession const& session,
                               runtime::Tuner& tuner, RemarkLog& log) const;
  Outcome profiled_outcome(Job const& job);
  void require_outputs() const;
  /// Collective. Decides the warnings and failures, and writes the outputs. `notify` is told where one goes instead.
  Status conclude(Job const& job, Outcome& outcome, RemarkLog& log,
                  std::function<void(std::string const&)> const& notify) const;
  Status conclude_and_print(Job const& job, Outcome& outcome, RemarkLog& log, Terminal& terminal) const;
  /// One that an earlier run left beside the output would describe datasets that are gone.
  void remove_stale_xdmf(Outcome const& outcome) const;
  void save_unfinished(Job const& job, Outcome outcome);
  /// Whether a file is there that this job has not written.
  [[nodiscard]] bool is_older_file(std::string const& path) const;
  [[nodiscard]] io::Results record(Job const& job, Outcome const& outcome) const;
  [[nodiscard]] std::string printed_form(Job const& job, Outcome const& outcome, bool with_remarks) const;
  [[nodiscard]] bool output_replaces_input() const;

  bool runs_kernels_;
  bool has_other_input_ = false;
  std::vector<std::string> other_inputs_;         ///< the values of the flags that `as_input` has marked
  mutable std::shared_ptr<io::OlderFile> older_;  ///< what the output keeps, from the first time that it is written
  std::optional<std::string> unfinished_;         ///< where the output has been saved while the work went on
  std::optional<std::string> gpu_aware_, device_map_, tools_;
  std::optional<Index> repeat_, device_, threads_;
  bool json_ = false, csv_ = false, no_tune_ = false;
};

}  // namespace granary::app
