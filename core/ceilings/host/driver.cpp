#include "core/ceilings/host/driver.hpp"

#include "core/runtime/device/blas.hpp"
#include "core/runtime/device/launch.hpp"
#include "core/runtime/device/simd.hpp"
#include "core/runtime/device/timing.hpp"
#include "core/runtime/host/numbers.hpp"

namespace granary::ceilings {

using namespace runtime;

namespace detail {

/// Times `step`, which does `work`.
template <class Step, class Verify>
Measurement sampled(Exec const& exec, Context const& context, Measurement rate, Work work, Step const& step,
                    Verify const& check) {
  Region const region("granary::ceilings");
  Index const calls = calls_per_sample(exec, context, step);
  auto samples = sample_calls(exec, context, 5, calls, step);
  auto const times = static_cast<double>(calls);
  finish_measurement(rate, std::move(samples), {times * work.units, times * work.bytes, times * work.flops}, check());
  return rate;
}

/// Independent chains of v = v * one + one, enough of them to cover the latency of every unit. The compiler does not
/// know that `one` is 1, and the results are whole numbers that f32 holds exactly.
template <class T>
struct MultiplyAdds {
  static constexpr int chains = on_gpu ? 8 : 12;
  static constexpr int unrolled = 16;
  static constexpr int length = on_gpu ? 1 << 13 : 1 << 20;

  double* sums;
  T one;

  KOKKOS_INLINE_FUNCTION void operator()(Index item) const {
    Simd<T> value[chains];
    GRANARY_UNROLL
    for (int c = 0; c < chains; ++c) value[c] = splat(one * static_cast<T>(c));
    for (int done = 0; done < length; done += unrolled) {
      GRANARY_UNROLL
      for (int k = 0; k < unrolled; ++k) {
        GRANARY_UNROLL
        for (int c = 0; c < chains; ++c) value[c] = value[c] * one + one;
      }
    }
    double sum = 0;
    GRANARY_UNROLL
    for (int c = 0; c < chains; ++c) sum += sum_lanes<T>(value[c]);
    sums[item] = sum;
  }
};

template <class T>
Measurement arithmetic_in(Context const& context) {
  using Kernel = MultiplyAdds<T>;
  Exec const exec;
  Index const items = Index{limits().units} * (on_gpu ? 8192 : 1);
  auto const sums = allocate<Vector<double>>("granary::ceilings::sums", items);
  auto const step = [&] {
    Kokkos::parallel_for("granary::ceilings::multiply_adds", Range(exec, 0, items), Kernel{sums.data(), 1});
  };
  auto const check = [&] {
    Kokkos::deep_copy(exec, sums, std::numeric_limits<double>::quiet_NaN());
    step();
    Check exact;
    for (double const sum : to_host(exec, sums))
      note_error(exact.error, sum - lanes<T> * Kernel::chains * (Kernel::length + (Kernel::chains - 1) / 2.0));
    return exact;
  };
  Index const chains = items * lanes<T> * Kernel::chains;
  double const flops = 2.0 * Kernel::length * static_cast<double>(chains);
  return sampled(exec, context,
                 begin_measurement("ceiling.arithmetic", "GFLOP/s", std::to_string(chains), precision_of<T>),
                 {flops / 1e9, 0, flops}, step, check);
}

/// 1, 2 or 3, in a pattern that does not repeat with any tile's width.
KOKKOS_FORCEINLINE_FUNCTION double digit(Index i) {
  return static_cast<double>(1 + i % 7 % 3);
}

template <class T>
Check check_product(Exec const& exec, MatrixBlock<T> c) {
  Index const n = c.rows;
  double inner = 0;
  for (Index k = 0; k < n; ++k) inner += digit(k + 1) * digit(k + 2);
  Check exact;
  Kokkos::parallel_reduce(
      "granary::ceilings::check", Range(exec, 0, n * n),
      KOKKOS_LAMBDA(Index i, double& worst) {
        note_error(worst, c(i % n, i / n) + digit(i % n) * inner * digit(i / n + 3));
      },
      Kokkos::Max<double>(exact.error));
  return exact;
}

/// The factors have rank one and small whole entries, so each entry of their product is known exactly.
template <class T>
Measurement product_in(Context const& context, Index n) {
  Exec const exec;
  auto const a = allocate<Matrix<T>>("granary::ceilings::a", n, n);
  auto const b = allocate<Matrix<T>>("granary::ceilings::b", n, n);
  Matrix<T> const c("granary::ceilings::c", n, n);
  Kokkos::parallel_for(
      "granary::ceilings::fill", Range(exec, 0, n * n), KOKKOS_LAMBDA(Index i) {
        a(i % n, i / n) = static_cast<T>(digit(i % n) * digit(i / n + 1));
        b(i % n, i / n) = static_cast<T>(digit(i % n + 2) * digit(i / n + 3));
      });
  auto const step = [&] { subtract_product(exec, block_of(a), block_of(b), block_of(c)); };
  auto const check = [&] {
    Kokkos::deep_copy(exec, c, T{0});
    step();
    return check_product(exec, block_of(c));
  };
  auto const order = static_cast<double>(n);
  double const flops = 2 * order * order * order;
  return sampled(exec, context, begin_measurement("ceiling.product", "GFLOP/s", std::to_string(n), precision_of<T>),
                 {flops / 1e9, 4 * order * order * sizeof(T), flops}, step, check);
}

struct Count {
  double* launches;

  KOKKOS_INLINE_FUNCTION void operator()(Index /*item*/) const { *launches += 1; }
};

}  // namespace detail

Measurement arithmetic(Context const& context, Precision precision) {
  return precision == Precision::f32 ? detail::arithmetic_in<float>(context) : detail::arithmetic_in<double>(context);
}

Index product_order() {
  return round_up(static_cast<Index>((on_gpu ? 1600 : 1000) * std::cbrt(limits().units)), 256);
}

Measurement product(Context const& context, Precision precision) {
  Index const n = product_order();
  context.budget.require("a matrix product of order " + std::to_string(n),
                         {.device = static_cast<double>(3 * n * n * bytes_of(precision))});
  return precision == Precision::f32 ? detail::product_in<float>(context, n) : detail::product_in<double>(context, n);
}

Measurement launch(Context const& context) {
  constexpr int burst = 100;
  Exec const exec;
  Vector<double> const launches("granary::ceilings::launches", 1);
  double expected = 0;
  auto const step = [&] {
    for (int k = 0; k < burst; ++k) {
      Kokkos::parallel_for("granary::ceilings::launch", Range(exec, 0, 1), detail::Count{launches.data()});
      exec.fence();
    }
    expected += burst;
  };
  auto const check = [&] { return Check{std::abs(to_host(exec, launches).front() - expected), 0}; };
  return detail::sampled(exec, context, begin_measurement("ceiling.launch", "Mlaunch/s", "1", Precision::f64),
                         {burst / 1e6}, step, check);
}

TransferSeconds transfer_seconds(Context const& context, double input_bytes, double output_bytes) {
  // Pinning memory is slow, and copies of this size already run at full speed. Larger ones go piece by piece.
  constexpr std::size_t most_pinned = std::size_t{1} << 28;
  using Pinned = Kokkos::View<char*, PinnedSpace>;
  Exec const exec;
  auto const input = static_cast<std::size_t>(input_bytes);
  auto const output = static_cast<std::size_t>(output_bytes);
  std::size_t const most = larger(input, output);
  std::size_t const pinned_bytes = smaller(most, most_pinned);
  std::vector<char> pageable;
  Pinned pinned;
  Vector<char> device;
  context.ranks.together([&] {
    auto const bytes = static_cast<double>(most);
    context.budget.require("a transfer of " + bytes_text(bytes),
                           {.device = bytes, .host = bytes + static_cast<double>(pinned_bytes)});
    pageable.assign(most, 1);
    pinned = allocate<Pinned>("granary::ceilings::pinned", pinned_bytes);
    std::fill_n(pinned.data(), pinned_bytes, char{1});
    device = Vector<char>("granary::ceilings::transfer", most);
  });
  auto const seconds_through = [&](std::span<char> host) {
    std::vector<double> seconds(most < 10'000'000 ? 15 : 3);
    for (double& sample : seconds)
      sample = seconds_for(exec, context.ranks, [&] {
        for (std::size_t done = 0; done < input; done += host.size())
          upload<char>(exec, host.first(smaller(host.size(), input - done)), device.data() + done);
        for (std::size_t done = 0; done < output; done += host.size())
          download<char>(exec, device.data() + done, host.first(smaller(host.size(), output - done)));
      });
    return median(std::move(seconds));
  };
  return {seconds_through(pageable), seconds_through({pinned.data(), pinned_bytes})};
}

}  // namespace granary::ceilings
