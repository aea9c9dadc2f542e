#include <gtest/gtest.h>

#include "core/runtime/host/session.hpp"

// Suites whose names begin with Mpi are collective, and run on 1 to 4 ranks.
int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  granary::runtime::MpiSession const mpi;
  granary::runtime::KokkosSession const kokkos(granary::runtime::Ranks(MPI_COMM_WORLD), {});
  return RUN_ALL_TESTS();
}
