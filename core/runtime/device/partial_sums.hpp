// The second stage of many sums at once. Unlike atomic additions, it gives the same bits every time.
#pragma once

#include <granary/views.hpp>

namespace granary::runtime {

/// What the teams of a kernel left: a row for each team, and in it a run of `width` values for each term.
struct PartialSums {
  double const* values;
  Index row_stride;
  Index rows;
  int terms;
  int width;
  /// If the rows belong to several sets, each with its own sums: the first row of each, and then the end of the last.
  Index const* first_rows = nullptr;
  int sets = 1;
};

/// Writes the terms of each set in turn to `sums`. A team of `threads` adds up one of them.
void add_partial_sums(char const* label, Exec const& exec, PartialSums const& partial, int threads, double* sums);

}  // namespace granary::runtime
