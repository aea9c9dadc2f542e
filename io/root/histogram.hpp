// ROOT's TH1 and TH2, of any type of count.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace granary::io::root {

/// Without its underflow and overflow. x runs fastest.
struct Histogram {
  std::vector<double> edges_x;
  std::vector<double> edges_y;  ///< empty for a TH1
  std::vector<double> contents;
  std::vector<double> variances;  ///< the sums of the squares of the weights, if it keeps them
};

/// `name` may have directories before it. If it is empty, the file must hold one histogram. Errors do not name the
/// file. `before_allocating` is told the number of bins.
Histogram read_histogram(std::string_view file_bytes, std::string const& name,
                         std::function<void(double)> const& before_allocating);

}  // namespace granary::io::root
