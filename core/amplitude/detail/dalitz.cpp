#include "core/amplitude/detail/dalitz.hpp"

#include "core/amplitude/detail/device.hpp"
#include "core/runtime/device/random.hpp"

namespace granary::amplitude::detail {

/// Phase space is flat in the energies of two particles. The events all lie in one plane, which no mass can tell.
struct GenerateDecays {
  Index first;
  bool resonant;
  double* p4;
  Resonances truth = {};

  /// |1/a + 1/b|^2 for the two denominators, over the most that it can be.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION double probability(double s12, double s13) const {
    double const ar = s12 - truth.m12 * truth.m12;
    double const ai = truth.m12 * truth.g12;
    double const br = s13 - truth.m13 * truth.m13;
    double const bi = truth.m13 * truth.g13;
    double const most = 1 / ai + 1 / bi;
    return ((ar + br) * (ar + br) + (ai + bi) * (ai + bi)) / ((ar * ar + ai * ai) * (br * br + bi * bi) * most * most);
  }

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
    constexpr double parent = 3;
    constexpr double mass = 0.2;
    constexpr double most_energy = (parent * parent - 3 * mass * mass) / (2 * parent);
    for (Index draw = 0;; draw += 2) {
      auto const [u, v] = runtime::uniform_pair(resonant ? 1 : 2, first + i, draw);
      double const e2 = mass + u * (most_energy - mass);
      double const e3 = mass + v * (most_energy - mass);
      double const e1 = parent - e2 - e3;
      double const p3 = ::sqrt(e3 * e3 - mass * mass);
      double const along = (e1 * e1 - e2 * e2 - p3 * p3) / (2 * p3);  // of particle 2, where 3 runs along z
      double const across_squared = e2 * e2 - mass * mass - along * along;
      if (!(e1 > mass && across_squared >= 0)) continue;
      constexpr double offset = parent * parent + mass * mass;
      if (resonant && runtime::uniform_pair(1, first + i, draw + 1).first >
                          probability(offset - 2 * parent * e3, offset - 2 * parent * e2))
        continue;
      double const across = ::sqrt(across_squared);
      double const event[] = {e1, -across, 0, -along - p3, e2, across, 0, along, e3, 0, 0, p3};
      for (int k = 0; k < 12; ++k) p4[12 * i + k] = event[k];
      return;
    }
  }
};

void generate_decays(Device& device, runtime::Share share, bool resonant, double* p4) {
  Kokkos::parallel_for("granary::amplitude::generate", runtime::Range(device.exec, 0, share.count),
                       GenerateDecays{share.first, resonant, p4});
}

}  // namespace granary::amplitude::detail
