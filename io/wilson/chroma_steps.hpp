// Reads one of an input's measurements.
#pragma once

#include "io/wilson/chroma_parameters.hpp"
#include "io/wilson/named_objects.hpp"

namespace granary::io {

/// The file that an element names, from the working folder or, failing that, from the input's.
std::optional<std::string> existing_file(std::string const& input_path, Xml const& name);
/// Throws InputError if there is none.
std::string required_file(std::string const& input_path, Xml const& name);

/// As READ is a word of QIO_READ_NAMED_OBJECT.
bool has_word(std::string const& keyword, std::string const& word);

class StepReader {
 public:
  /// `input` has the steps so far.
  StepReader(ChromaInput& input, NamedObjects& objects, Findings& findings, std::string const& path)
      : input_(input), objects_(objects), findings_(findings), path_(path) {}

  /// Fills in a step from its element. What granary does not do is thrown as Unsupported, or noted in the findings.
  void read(ChromaStep& step, std::string const& name);

 private:
  /// Sets the step's links. A fault there is noted, so that the step's parameters are still looked through.
  Xml objects_of(ChromaStep& step);
  /// Takes over the history of the quark that an object names, and returns the step that made it.
  StepNumber build_on(ChromaStep& step, Xml const& object, Quark::Stage stage, Xml const& made) const;
  void read_source(ChromaStep& step);
  void read_propagator(ChromaStep& step);
  void read_sink(ChromaStep& step);
  void read_link_step(ChromaStep& step);
  /// The bytes of a real number in its file.
  static int propagator_precision(Xml const& objects);
  void read_write_step(ChromaStep& step, bool erases);
  void read_read_step(ChromaStep& step);
  void read_spectrum(ChromaStep& step);
  SinkPair sink_pair(Xml const& element, wilson::SpectrumRequest const& request);

  ChromaInput& input_;
  NamedObjects& objects_;
  Findings& findings_;
  std::string const& path_;
};

}  // namespace granary::io
