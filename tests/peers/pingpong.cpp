#include <mpi.h>

#include "tests/peers/peers.hpp"

namespace peers {

double pingpong(Size bytes, Size round_trips) {
  int own = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &own);
  std::vector<char> out(bytes, static_cast<char>(1 + own));
  std::vector<char> in(bytes);
  auto const count = static_cast<int>(bytes);
  double seconds = median_seconds(
      7, [] { MPI_Barrier(MPI_COMM_WORLD); },
      [&] {
        for (Size trip = 0; trip < round_trips; ++trip) {
          if (own == 0) MPI_Send(out.data(), count, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
          MPI_Recv(in.data(), count, MPI_BYTE, 1 - own, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
          if (own == 1) MPI_Send(out.data(), count, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
        }
      });
  require(std::count(in.begin(), in.end(), 2 - own) == bytes, "pingpong");
  MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  return seconds / static_cast<double>(2 * round_trips);
}

}  // namespace peers
