#include "core/wilson/host/momenta.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace granary::wilson {

std::vector<MomentumClass> momenta_up_to(int largest_square, bool average) {
  int const reach = static_cast<int>(std::sqrt(largest_square));
  std::map<Momentum, MomentumClass> by_reversed_name;
  for (int z = -reach; z <= reach; ++z)
    for (int y = -reach; y <= reach; ++y)
      for (int x = -reach; x <= reach; ++x) {
        if (x * x + y * y + z * z > largest_square) continue;
        Momentum reversed{z, y, x};
        if (average) {
          reversed = {std::abs(z), std::abs(y), std::abs(x)};
          std::sort(reversed.begin(), reversed.end());
        }
        MomentumClass& group = by_reversed_name[reversed];
        group.name = {reversed[2], reversed[1], reversed[0]};
        group.members.push_back({x, y, z});
      }
  std::vector<MomentumClass> classes;
  classes.reserve(by_reversed_name.size());
  for (auto& entry : by_reversed_name) classes.push_back(std::move(entry.second));
  return classes;
}

}  // namespace granary::wilson
