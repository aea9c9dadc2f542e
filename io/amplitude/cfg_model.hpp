// The lines of a cfg that make up the model.
#pragma once

#include <map>

#include "core/amplitude/host/driver.hpp"
#include "io/amplitude/cfg_factors.hpp"

namespace granary::io::amptools {

class ModelReader {
 public:
  /// Reads in passes, so that a line may refer to one further down. The lines have the right numbers of arguments.
  ModelReader(std::vector<Line> const& lines, EventFiles& files);

  /// Without the parameters that nothing uses.
  [[nodiscard]] amplitude::Model const& model() const { return model_; }
  /// The place of the one that the line names there.
  [[nodiscard]] std::size_t reaction(Line const& line, std::size_t word = 0) const;
  /// Whether a `parameter` line's parameter would float, but nothing uses it.
  [[nodiscard]] bool floats_unused(Line const& line) const;
  /// From a line `parRange NAME lo hi`.
  void add_range(Line const& line, std::vector<amplitude::ParameterRange>& ranges) const;
  /// From the lines `parSDME NAME`. Nothing, unless there are nine and each names a parameter.
  [[nodiscard]] std::optional<amplitude::DensityMatrixPlaces> density_matrix(std::vector<Line> const& lines) const;
  /// From a line `parScan NAME first last step`.
  [[nodiscard]] amplitude::Scan scan(Line const& line) const;

 private:
  struct Declared {
    minimize::Parameter parameter;
    std::optional<amplitude::Prior> prior = {};
    int place = -1;  ///< in the model, once it is used
  };
  /// A reaction's place, and an amplitude's within it.
  using Place = std::pair<std::size_t, std::size_t>;

  void read_reaction(Line const& line);
  void read_parameter(Line const& line);
  void read_sum(Line const& line);
  void declare_amplitude(Line const& line);
  void read_constrain(Line const& line);
  void add_coefficients();
  void read_factor(Line const& line);
  void read_penalty(Line const& line);
  void read_scale(Line const& line);
  void read_permute(Line const& line);
  void read_initialize(Line const& line);

  [[nodiscard]] Place place_of(Line const& line, std::size_t word = 0) const;
  amplitude::Amplitude& at(Place place) { return model_.reactions[place.first].amplitudes[place.second]; }
  /// The first of the amplitudes that share this one's coefficient.
  Place leader(Place place);
  /// Of a number or a [name].
  std::optional<amplitude::Value> value(Line const& line, std::string const& text);

  FactorReader factors_;
  amplitude::Model model_;
  std::map<std::string, std::size_t> reactions_;
  std::map<std::string, Declared> declared_;
  std::set<std::string> sums_;
  std::map<std::string, Place> amplitudes_;
  std::map<Place, Place> leaders_;
};

}  // namespace granary::io::amptools
