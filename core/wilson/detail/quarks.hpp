// Sources, sinks and whole propagators, as plain fields.
#pragma once

#include "core/runtime/host/context.hpp"
#include "core/wilson/detail/gauge.hpp"
#include "core/wilson/detail/signals.hpp"
#include "core/wilson/host/task.hpp"

namespace granary::wilson {

/// Where an entry of a propagator is among its site's. Each column of the source has a spinor.
KOKKOS_FORCEINLINE_FUNCTION int quark_index(int sink_spin, int source_spin, int sink_colour, int source_colour) {
  return (colours * source_spin + source_colour) * spinor_width + colours * sink_spin + sink_colour;
}

inline Complex* numbers_of(QuarkField const& field) {
  return static_cast<Complex*>(field.numbers.get());
}

/// A colour matrix for each site, since these sources have no spin structure. `gauge` has the links of the smearing.
/// Collective.
Vector<Complex> make_source(runtime::Context const& context, Gauge const& gauge, Source const& source);

/// The sum of |source|^2 over each time slice, all spins included. Collective.
std::vector<double> source_correlator(Domain const& domain, Complex const* source);

/// In the device's memory, or else in host memory that the device can reach. Throws TooLarge on all ranks if any lacks
/// the room.
std::shared_ptr<QuarkField> make_quark_field(Domain const& domain, bool on_device);

/// Between a propagator and a spinor.
void take_column(Domain const& domain, Complex* spinor, QuarkField const& field, int column);
void put_column(Domain const& domain, QuarkField& field, Complex* spinor, int column);

/// Between a propagator and the numbers of some of its sites on the host, which are in the order of the files.
void upload_sites(Domain const& domain, QuarkField& field, Index first, std::span<double const> numbers);
void download_sites(Domain const& domain, QuarkField const& field, Index first, std::span<double> numbers);

/// The sum of |S|^2 over each slice across a direction. Collective.
std::vector<double> quark_correlator(Domain const& domain, QuarkField const& field, int direction);

/// `gauge` has the links of the smearing. Collective.
void smear_sink(runtime::Context const& context, Gauge const& gauge, QuarkField& smeared, QuarkField const& field,
                Smearing const& smearing);

/// Column 3 x spin + colour of a source, as a spinor.
void source_column(Domain const& domain, Complex* spinor, Complex const* source, int column);

/// Random numbers on the odd sites, and zeros on the even ones.
void draw_odd_spinor(Domain const& domain, Complex* spinor, std::uint32_t seed);

/// Sums |field|^2 over each slice.
class Correlator {
 public:
  explicit Correlator(Domain const& domain);

  void add(Complex const* field, int width);
  /// By site, on the device, for kernels that add to it themselves.
  [[nodiscard]] double* density() const { return density_.data(); }
  /// Collective.
  [[nodiscard]] std::vector<double> slices(int direction = 3) const;

 private:
  Domain domain_;
  Vector<double> density_;
};

}  // namespace granary::wilson
