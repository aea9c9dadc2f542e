// What the checks and warnings of a fit need to know of a column of its data.
#pragma once

#include <cmath>

#include "core/runtime/host/shared_array.hpp"

namespace granary::fit {

struct Survey {
  double least = HUGE_VAL, most = -HUGE_VAL;
  double least_step = HUGE_VAL, most_step = -HUGE_VAL;  ///< from one value to the next
  double step_squares = 0;
  double variation = 0;  ///< the sum of the squares about the mean
  Index zeros = 0;
  Index fractions = 0;   ///< values that are not whole numbers
  Index beyond_f32 = 0;  ///< values that single precision cannot hold
};

/// It is taken where the values are.
Survey survey_of(runtime::SharedArray const& values);

}  // namespace granary::fit
