// What a computing command is given, and what it ends with.
#pragma once

#include <nlohmann/json.hpp>

#include "apps/cli/command.hpp"
#include "core/runtime/host/context.hpp"
#include "core/runtime/host/shared_array.hpp"
#include "io/results/field_file.hpp"

namespace granary::runtime {
class KokkosSession;
}

namespace granary::app {

using Json = nlohmann::ordered_json;

class RemarkLog;
struct Outcome;

struct Job {
  runtime::Context context;
  runtime::KokkosSession const* session;
  io::Provenance const& provenance;
  RemarkLog const& log;
  std::optional<std::string> output;  ///< the path given to -o
  bool writes_files = true;           ///< on rank 0
  /// For long runs; neither involves another rank. The first writes the outputs while the work goes on. The second
  /// writes and prints the last word of a job whose ranks can no longer meet.
  std::function<void(Outcome)> save_unfinished = {}, conclude_alone = {};
  bool hands_over = false;  ///< whether a caller in this process will ask for the outcome's products
};

/// A warning if its status is `done`, and otherwise a failure.
struct Problem {
  Status status;
  std::string message;
};

/// A file beside the one of -o, under the same rules.
struct ExtraOutput {
  std::string path;
  /// Collective. It is given the outcome as it was judged, and where to write.
  std::function<void(Outcome const&, std::string const&)> write;
  /// If so, it tells of failures, and a failed run replaces an older file too.
  bool is_status_report = false;
};

/// What a caller in the same process gets of an outcome, beside its record.
struct Products {
  struct Array {
    runtime::SharedArray values;  ///< the last axis runs fastest
    std::vector<Index> shape;
  };

  std::map<std::string, Array> arrays;
  Json details = Json::object();

  /// Without a shape it has one axis.
  void add(std::string const& name, runtime::SharedArray const& values, std::vector<Index> const& shape = {}) {
    arrays[name] = {values, shape.empty() ? std::vector{values.size()} : shape};
  }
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
  /// If not, a failure says why, and the unverified rates are no further ones.
  bool has_answer_to_verify = true;
  bool is_written_without_rates = false;
  /// It is called last and only once, so it may take its values away.
  std::function<void(Products&)> hand_over = {};
};

/// Gives every rank the rates and problems of all ranks, each rate beside its peers.
void gather_rates(runtime::Ranks const& ranks, Outcome& outcome);

}  // namespace granary::app
