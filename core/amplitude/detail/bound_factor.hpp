// A factor of an amplitude whose class has read its arguments: a line shape or an angular distribution. Free of Kokkos
// headers.
#pragma once

#include <granary/amplitude_model.hpp>
#include <limits>
#include <memory>

#include "core/amplitude/detail/quantity.hpp"
#include "core/amplitude/host/model.hpp"

namespace granary::amplitude::detail {

struct Formula;

/// Hexadecimal digit k is the particle that slot k receives.
using Ordering = unsigned;
inline constexpr Ordering natural_ordering = 0x6543210;

struct Histogram {
  int bins = 0;
};

/// An object of one of the classes, as bytes that can be copied to the device.
struct Object {
  int kind = 0;  ///< its place among the classes
  alignas(double) unsigned char bytes[128] = {};
};

struct BoundFactor {
  Object object;
  int columns = 0;            ///< the numbers that it keeps for each event; its value, if it has no parameters
  int parameters = 0;         ///< that one event depends on
  std::vector<Value> values;  ///< one set of those, or a set for each bin
  bool has_guard = false;     ///< as its last value
  std::vector<double> table;  ///< a histogram's edges and contents, or other constants
  std::shared_ptr<Formula const> formula;  ///< in the place of an object
};

/// Hands a class its arguments in turn. A wrong one throws InputError, with its place and the class's usage.
class Arguments {
 public:
  Arguments(Factor const& factor, std::string usage, int particles, BoundFactor& shape)
      : factor_(factor), usage_(std::move(usage)), particles_(particles), shape_(shape) {}

  /// So many numbers or [names]. The class receives them with their derivatives.
  Arguments& parameters(int count);
  /// One more parameter, after all others. It is 1 for data events while a fit takes its first steps, and otherwise 0.
  /// A class that takes the size of a density should be undefined meanwhile where that is negative. Each event that
  /// gets beyond a zero of its density makes a false minimum.
  Arguments& guard();
  double number(double least = std::numeric_limits<double>::lowest(), double most = std::numeric_limits<double>::max());
  int integer(int least, int most);
  /// +1 or -1
  int sign();
  /// Its slot, where the cfg counts from `first`.
  int particle(int first);
  /// From digits such as 23.
  Particles particles();
  /// The place of the argument among these.
  int choice(std::vector<std::string> const& words);
  /// From a file's name and a histogram's; at most one.
  Histogram histogram();
  /// Appends a constant to `Event::table`, for a class without a histogram.
  void tabulate(double constant) { shape_.table.push_back(constant); }
  /// Passes over one argument.
  Arguments& skip();
  [[nodiscard]] std::size_t left() const { return factor_.arguments.size() - taken_; }
  [[nodiscard]] bool done() const { return left() == 0; }
  /// Whether a number or a [name] comes next.
  [[nodiscard]] bool next_is_value() const { return !done() && factor_.arguments[taken_].value.has_value(); }
  void require_particles(int least, std::string const& which) const;
  [[noreturn]] void fail(std::string const& why) const;

 private:
  Argument const& next();
  [[noreturn]] void refuse_latest(std::string const& wanted) const;

  Factor const& factor_;
  std::string usage_;
  int particles_;
  BoundFactor& shape_;
  std::size_t taken_ = 0;
};

/// The place of the factor's class, from the usage of each. Of two with one name, the number of arguments decides.
int find_class(Factor const& factor, std::vector<std::string> const& usages);

/// Of all classes but Formula. Each begins with the class's name.
std::vector<std::string> class_usages();

/// Throws InputError on an unknown class or a wrong argument.
BoundFactor bind_factor(Factor const& factor, int particles);

/// For the four-momenta of one event, on the host.
std::complex<double> value_of(BoundFactor const& shape, std::span<double const> p4, Ordering ordering,
                              std::span<double const> parameters);

}  // namespace granary::amplitude::detail
