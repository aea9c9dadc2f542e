#include "core/amplitude/host/resampling.hpp"

#include <array>

namespace granary::amplitude {
namespace {

/// L'Ecuyer's combined Tausworthe generator (Mathematics of Computation 65, 203), seeded as ROOT's TRandom2 is.
class Tausworthe {
 public:
  explicit Tausworthe(std::uint32_t seed) {
    for (auto& part : parts_) {
      std::uint32_t const least = 1U << (32 - part.degree);
      seed *= 69069U;
      part.state = seed += seed < least ? least : 0;
    }
    for (int warm_up = 0; warm_up < 6; ++warm_up) uniform();
  }

  /// Above 0 and below 1.
  double uniform() {
    std::uint32_t bits = 0;
    while (bits == 0)
      for (auto& [degree, q, step, state] : parts_) {
        state = (state & ~0U << (32 - degree)) << step ^ (state << q ^ state) >> (degree - step);
        bits ^= state;
      }
    return bits * 0x1p-32;
  }

 private:
  struct Part {
    int degree, q, step;
    std::uint32_t state = 0;
  };
  std::array<Part, 3> parts_{{{31, 13, 12}, {29, 2, 4}, {28, 3, 17}}};
};

}  // namespace

std::vector<double> bootstrap_counts(Index events, std::uint32_t seed, runtime::Share share) {
  Tausworthe random(seed);
  std::vector<double> counts(share.count);
  for (Index draw = 0; draw < events; ++draw) {
    Index const own = static_cast<Index>(random.uniform() * static_cast<double>(events)) - share.first;
    if (own >= 0 && own < share.count) ++counts[own];
  }
  return counts;
}

}  // namespace granary::amplitude
