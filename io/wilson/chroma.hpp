// Chroma's input and output XML.
#pragma once

#include <granary/io.hpp>
#include <variant>

#include "core/wilson/host/partition.hpp"
#include "core/wilson/host/spectrum.hpp"
#include "io/wilson/chroma_quark.hpp"

namespace granary::io {

/// An input is a list of steps, its inline measurements. A step knows those that it builds on by their places there.
using StepNumber = std::size_t;

struct SourceStep {
  wilson::Source source;
};

struct PropagatorStep {
  StepNumber source = 0;
  wilson::Task task;
};

struct SinkStep {
  StepNumber propagator = 0;
  wilson::Smearing smearing = {};
};

struct SinkPair {
  StepNumber first = 0, second = 0;
  wilson::SpectrumRequest request;  ///< without the momenta
};

struct SpectrumStep {
  /// Empty where granary cannot make one of the sinks.
  std::vector<std::optional<SinkPair>> sink_pairs;
  int largest_momentum_square = 0;
  bool average_momenta = false;
};

/// It names a gauge field, which is made when a step needs it.
struct LinkStep {
  wilson::LinkRecipe smeared;
};

struct WriteStep {
  StepNumber object = 0;
  std::string path;
  int real_bytes = 8;
};

struct ReadStep {
  std::string path;
  std::optional<StepNumber> writer = std::nullopt;  ///< if the file is this job's own
};

/// It has nothing to compute, as ERASE_NAMED_OBJECT.
struct IdleStep {};

struct OmittedStep {};

struct ChromaStep {
  std::variant<OmittedStep, IdleStep, SourceStep, PropagatorStep, SinkStep, SpectrumStep, LinkStep, WriteStep, ReadStep>
      work;
  std::optional<Xml> element = std::nullopt;  ///< if it comes from an input
  std::optional<std::string> xml_file = std::nullopt;
  wilson::LinkRecipe links = {};  ///< of its gauge_id
  Quark quark;                    ///< that it makes, if any
};

struct ChromaInput {
  std::string text;
  wilson::Coordinates extents{};
  std::optional<std::string> gauge_file;
  wilson::Start start;  ///< without a file
  std::vector<ChromaStep> steps;
  std::vector<std::string> warnings;
  /// For each result that granary cannot make, a sentence with the place.
  std::vector<std::string> omissions;

  /// Of a step that is known to be of that kind.
  template <class Work>
  [[nodiscard]] Work const& work(StepNumber step) const {
    return std::get<Work>(steps[step].work);
  }
};

/// Throws InputError, with the line, on anything that would change a propagator and that granary does not do. That
/// message names all else that it does not do, too.
ChromaInput read_chroma_input(std::string const& path);

/// Whether the file is a gauge field, a propagator or an input for Chroma, which no output should replace.
bool is_lattice_input(std::string const& path);

/// What came of one step.
struct StepResult {
  bool made = false;
  std::vector<double> correlator;  ///< of a source or a sink
  std::vector<double> unsmeared_correlator;
  wilson::Propagator propagator;
  std::vector<std::optional<wilson::Spectrum>> spectra;  ///< for each pair of sinks
  /// Of the step's gauge field, unless that is the given one; and of the one that it makes.
  std::optional<wilson::Observables> observables, smeared_observables;
  std::string file;  ///< that it has written
};

/// An input, with what has come of it so far.
struct ChromaRun {
  ChromaInput input;
  wilson::Partition partition;
  wilson::Observables observables = {};
  std::vector<StepResult> results = std::vector<StepResult>(input.steps.size());
};

/// The output XML, with an element for each step. It ends with the run's warnings and failures, as does the next.
std::string chroma_output(ChromaRun const& run, Remarks const& remarks);
/// The contents of the `xml_file` of a step that was made.
std::string chroma_step_output(ChromaRun const& run, StepNumber step, Remarks const& remarks);

}  // namespace granary::io
