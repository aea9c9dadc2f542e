// What Chroma keeps with a source or a propagator: the parameters of the steps that made it.
#pragma once

#include "core/wilson/host/task.hpp"
#include "io/wilson/xml.hpp"

namespace granary::io {

struct Quark {
  enum Stage { source, propagator, sink };

  std::string name;
  Stage stage = source;
  wilson::Source origin;  ///< its position and its direction of time
  std::string source_type = "POINT_SOURCE", sink_type = {};
  double mass = 0;
  std::array<int, 4> boundary{};  ///< zeros unless the action has a <boundary>
  /// The <Param> of the step at each stage so far.
  std::array<std::optional<Xml>, 3> parameters = {};

  void note_source(Xml const& group, wilson::Coordinates const& extents);
  void note_propagator(Xml const& group);
  void note_sink(Xml const& group);

  /// "Point", "Shell" or "Wall", as in the names of Chroma's output.
  [[nodiscard]] std::string source_shape() const;
  [[nodiscard]] std::string sink_shape() const;
  /// The <DisplacementType> at the source or the sink.
  [[nodiscard]] std::string displacement_at(Stage end) const;

  /// Fills an element as Chroma does for its headers.
  void describe_in(pugi::xml_node header) const;
  /// The XML that goes with it into a file.
  [[nodiscard]] std::string record() const;
  static Quark from_record(Xml const& record, wilson::Coordinates const& extents);
};

}  // namespace granary::io
