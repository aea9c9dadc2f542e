// Native programs that granary is timed against, written as someone who knows the machine would write them. Each
// returns the median seconds of the work that it names, and throws if its result is wrong.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#ifdef __CUDACC__
#define PEER_INLINE __host__ __device__ inline
#else
#define PEER_INLINE inline
#endif

namespace peers {

using Size = std::int64_t;

/// One call each of copy, scale, add, triad and dot in f64.
std::array<double, 5> stream(Size n);

/// One force evaluation. `bodies` holds x, y, z and mass; the caller verifies `accelerations`.
template <class T>
double nbody(std::vector<T> const& bodies, T softening, std::vector<T>& accelerations);

/// `sweeps` sweeps in f64, one per pass. A 2-D grid has ny = 1.
double jacobi(Size nx, Size ny, Size nz, int sweeps);

/// The set-up and solve of Poisson's equation on the ranks of MPI_COMM_WORLD, with the fastest of several settings. The
/// outer layer is 0, and `source` takes a point's number. The caller verifies `highest`, the largest value of u.
double poisson(std::vector<Size> const& extents, std::function<double(Size)> const& source, double tolerance,
               double& highest);

/// One forward transform of a cube of complex f64, whose side is even, out of place.
double fft(Size side);

/// One way, between the two ranks of MPI_COMM_WORLD.
double pingpong(Size bytes, Size round_trips);

struct LuSeconds {
  double factor;
  double solve;
};
LuSeconds lu(Size n);

/// The vendor's own mixed-precision solve, from the f64 system to the f64 solution. `system` is column-major, with the
/// right-hand side as a last column.
double mixed_solve(Size n, std::vector<double> const& system);

/// The statistic, gradient and curvature of the muon benchmark's histograms, which lie one after the other in `counts`.
/// Each has the parameters N0, A, rate, field, phase and B; the caller verifies `sums`.
inline constexpr int fit_parameters = 6;
inline constexpr int fit_sums = 28;
double fit(std::vector<double> const& counts, std::vector<double> const& parameters, std::vector<double>& sums);

/// The same for 3, 6 or 12 Gaussians on an exponential. The parameters are the level and the decay, and each peak's
/// height, centre and width. `sums` is the lower triangle of a square matrix whose last row is the gradient, and then
/// the statistic. On a GPU it needs f64 tensor cores.
double peaks(std::vector<double> const& counts, std::vector<double> const& parameters, std::vector<double>& sums);

/// `run` must wait for its work. Each sample follows a call of `prepare`.
template <class Prepare, class Run>
double median_seconds(int samples, Prepare const& prepare, Run const& run) {
  std::vector<double> seconds;
  for (int sample = -1; sample < samples; ++sample) {
    prepare();
    auto const start = std::chrono::steady_clock::now();
    run();
    if (sample >= 0) seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(seconds.begin(), seconds.end());
  return (seconds[(samples - 1) / 2] + seconds[samples / 2]) / 2;
}

inline void require(bool right, std::string const& peer) {
  if (!right) throw std::runtime_error("the " + peer + " peer gave a wrong result");
}

/// Uniform in (-0.5, 0.5), by SplitMix64.
PEER_INLINE double noise(Size i) {
  std::uint64_t z = (static_cast<std::uint64_t>(i) + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return static_cast<double>((z ^ z >> 31) >> 11) * 0x1p-53 - 0.5;
}

/// Checks some rows of A x = b. `entry(i, j)` gives A, and b as column n.
template <class Entry>
void require_solution(std::vector<double> const& x, Entry const& entry) {
  auto const n = static_cast<Size>(x.size());
  for (Size i = 0; i < n; i += n / 16 + 1) {
    double rest = entry(i, n);
    double sizes = 0;
    for (Size j = 0; j < n; ++j) {
      rest -= entry(i, j) * x[j];
      sizes += std::abs(entry(i, j) * x[j]);
    }
    require(std::abs(rest) <= 16 * 0x1p-53 * static_cast<double>(n) * sizes, "LU");
  }
}

/// For A(i, j) = noise(i + j n) and b(i) = noise(-1 - i).
inline void require_solution(std::vector<double> const& x) {
  auto const n = static_cast<Size>(x.size());
  require_solution(x, [n](Size i, Size j) { return noise(j < n ? i + j * n : -1 - i); });
}

/// A field that each Jacobi sweep scales by the same factor.
struct Wave {
  Size nx, ny, nz;

  static PEER_INLINE double angle(Size points) {
    Size const half_waves = points / 32 + 1;
    return 3.141592653589793 * static_cast<double>(half_waves) / static_cast<double>(points - 1);
  }
  static PEER_INLINE double along(Size i, Size points) {
    return points == 1 ? 1 : sin(angle(points) * static_cast<double>(i));
  }
  [[nodiscard]] PEER_INLINE double at(Size x, Size y, Size z) const {
    return along(x, nx) * along(y, ny) * along(z, nz);
  }

  /// `value(x, y, z)` reads the field after the sweeps.
  template <class Value>
  void require_after(int sweeps, Value const& value) const {
    double const sum = std::cos(angle(nx)) + std::cos(angle(nz)) + (ny > 1 ? std::cos(angle(ny)) : 0);
    double const factor = std::pow(sum / (ny > 1 ? 3 : 2), sweeps);
    for (Size k = 0; k <= 100; ++k) {
      Size const x = 1 + k * (nx - 3) / 100;
      Size const y = ny > 1 ? 1 + k * (ny - 3) / 100 : 0;
      Size const z = 1 + k * (nz - 3) / 100;
      require(std::abs(value(x, y, z) - factor * at(x, y, z)) < 1e-10, "Jacobi");
    }
  }
};

namespace muon {

inline constexpr double width = 0.0244140625;
inline constexpr double lifetime = 2.1969811;
inline constexpr double gyromagnetic = 2 * 3.141592653589793 * 0.01355388094;
inline constexpr double degree = 3.141592653589793 / 180;

/// A bin's mean, given its transcendental parts. Its derivatives go to `slope`, `stride` apart.
PEER_INLINE double bin(double const* p, double t, double decay, double envelope, double sine, double cosine,
                       double* slope, Size stride) {
  double const wave = width * p[0] * decay * envelope;
  double const per_norm = width * decay * (1 + p[1] * envelope * cosine);
  slope[0] = per_norm;
  slope[stride] = wave * cosine;
  slope[2 * stride] = -p[1] * p[2] * t * t * (wave * cosine);
  slope[3 * stride] = -p[1] * gyromagnetic * t * (wave * sine);
  slope[4 * stride] = -p[1] * degree * (wave * sine);
  slope[5 * stride] = width;
  return p[0] * per_norm + width * p[5];
}

}  // namespace muon

/// The highest frequency along x of the transform of noise: the sum of the real parts with alternating signs.
inline void require_nyquist(Size points, double found) {
  double sum = 0;
  for (Size i = 0; i < points; ++i) sum += i % 2 == 0 ? noise(2 * i) : -noise(2 * i);
  require(std::abs(found - sum) < 1e-9 * std::sqrt(static_cast<double>(points)), "fft");
}

}  // namespace peers
