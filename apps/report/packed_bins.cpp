// Bins are packed in blocks, and each column of a block by itself:
//
//   1. A value becomes a level: the whole number of steps from the block's first value.
//   2. The difference between two levels is predicted from the two differences before it, with weights that least
//      squares find. That follows a slope, a decay or an oscillation closely.
//   3. What the prediction misses is written in an exponential Golomb code, and the bits in base 64. A column that is
//      predicted without fail, such as evenly spaced x, has no bits.
#include "apps/report/packed_bins.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

namespace granary::app::report {
namespace {

using Values = std::span<double const>;

constexpr std::size_t bins_in_block = 4096, most_finely_packed = 20'000;
/// Weights are in 1024ths. With levels below 2^36, a prediction is exact in JavaScript's doubles too.
constexpr double weight_unit = 1024, largest_weight = 4, most_levels = 0x1p36;

class Base64Bits {
 public:
  void add(std::uint64_t bits, int count) {
    while (count-- > 0) {
      pending_ = 2 * pending_ + ((bits >> count) & 1);
      if (++pending_count_ < 6) continue;
      text_ += "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[pending_];
      pending_ = pending_count_ = 0;
    }
  }

  /// Zeros fill the last group of four letters.
  std::string finish() {
    while (pending_count_ > 0 || text_.size() % 4 != 0) add(0, 1);
    return text_;
  }

 private:
  std::string text_;
  std::uint64_t pending_ = 0, pending_count_ = 0;
};

struct Weights {
  double last = 0, before = 0;
};

Weights least_squares_weights(std::vector<double> const& differences) {
  double last_last = 0;
  double last_before = 0;
  double before_before = 0;
  double next_last = 0;
  double next_before = 0;
  for (std::size_t i = 2; i < differences.size(); ++i) {
    double const last = differences[i - 1];
    double const before = differences[i - 2];
    last_last += last * last;
    last_before += last * before;
    before_before += before * before;
    next_last += differences[i] * last;
    next_before += differences[i] * before;
  }
  double const determinant = last_last * before_before - last_before * last_before;
  auto const rounded = [](double weight) {
    return std::round(weight_unit * std::clamp(weight, -largest_weight, largest_weight));
  };
  if (!(determinant > 1e-9 * last_last * before_before)) return {last_last > 0 ? rounded(next_last / last_last) : 0, 0};
  return {rounded((next_last * before_before - next_before * last_before) / determinant),
          rounded((next_before * last_last - next_last * last_before) / determinant)};
}

/// A number n is written as n + 2^order in binary, after as many zeros as that has digits beyond order + 1.
int golomb_digits(std::uint64_t number, int order) {
  return static_cast<int>(std::bit_width(number + (std::uint64_t{1} << order)));
}

int best_golomb_order(std::vector<std::uint64_t> const& numbers) {
  auto const bits = [&](int order) {
    std::size_t sum = 0;
    for (auto const number : numbers) sum += 2 * golomb_digits(number, order) - order - 1;
    return sum;
  };
  auto sorted = numbers;
  auto const middle = sorted.begin() + std::ssize(sorted) / 2;
  std::nth_element(sorted.begin(), middle, sorted.end());
  auto const order = static_cast<int>(std::bit_width(*middle));
  return order > 0 && bits(order - 1) < bits(order) ? order - 1 : order;
}

double range_of(Values values) {
  auto const [low, high] = std::minmax_element(values.begin(), values.end());
  return *high - *low;
}

/// As [origin, step, first difference, the two weights, order, bits].
std::string packed_column(Values values, double step) {
  step = std::max({step, range_of(values) / most_levels, 1e-300});
  std::vector<double> differences(values.size() - 1);
  auto const level = [&](std::size_t i) { return std::round((values[i] - values[0]) / step); };
  for (std::size_t i = 0; i < differences.size(); ++i) differences[i] = level(i + 1) - level(i);
  Weights const weights = least_squares_weights(differences);

  double const first = differences.empty() ? 0 : differences.front();
  std::vector<std::uint64_t> misses(differences.size());  // 0, -1, 1, -2, ... become 0, 1, 2, 3, ...
  for (std::size_t i = 0; i < differences.size(); ++i) {
    double const sum =
        weights.last * (i > 0 ? differences[i - 1] : first) + weights.before * (i > 1 ? differences[i - 2] : first);
    double const miss = differences[i] - std::floor((sum + weight_unit / 2) / weight_unit);
    misses[i] = static_cast<std::uint64_t>(miss < 0 ? -2 * miss - 1 : 2 * miss);
  }
  Base64Bits bits;
  int order = 0;
  if (std::any_of(misses.begin(), misses.end(), [](auto miss) { return miss > 0; })) {
    order = best_golomb_order(misses);
    for (auto const miss : misses) {
      int const digits = golomb_digits(miss, order);
      bits.add(0, digits - order - 1);
      bits.add(miss + (std::uint64_t{1} << order), digits);
    }
  }
  return fmt::format(R"([{},{},{},{},{},{},"{}"])", values[0], step, first, weights.last, weights.before, order,
                     bits.finish());
}

/// Without errors, the scatter about the model stands in for them.
double smallest_error(Values y, Values model, Values sigma) {
  double smallest = HUGE_VAL;
  for (double const error : sigma)
    if (error > 0) smallest = std::min(smallest, error);
  if (smallest < HUGE_VAL) return smallest;
  double sum = 0;
  for (std::size_t i = 0; i < y.size(); ++i) sum += std::abs(y[i] - model[i]);
  return sum / static_cast<double>(y.size());
}

bool are_whole(Values values) {
  return std::all_of(values.begin(), values.end(), [](double value) { return value == std::round(value); });
}

}  // namespace

PackedBins pack_bins(Values x, Values y, Values model, Values sigma) {
  bool const finely = x.size() <= most_finely_packed;
  // Where the noise dwarfs the signal, the model must still look smooth.
  double const model_step = range_of(model) / 1000;
  PackedBins packed{"", x.size(), 1, x.front(), x.back()};
  for (std::size_t first = 0; first < x.size(); first += bins_in_block) {
    std::size_t const count = std::min(bins_in_block, x.size() - first);
    auto const block = [&](Values values) { return values.empty() ? values : values.subspan(first, count); };
    double const error = smallest_error(block(y), block(model), block(sigma));
    double const step = error * (finely ? 1e-6 : 1.0 / 16);
    double const spacing = range_of(block(x)) / static_cast<double>(std::max<std::size_t>(count - 1, 1));
    packed.json += fmt::format(
        R"({}{{"count":{},"from":{},"to":{},"columns":[{},{},{}{}]}})", first == 0 ? '[' : ',', count, block(x).front(),
        block(x).back(), packed_column(block(x), are_whole(block(x)) ? 1 : spacing * (finely ? 0x1p-24 : 0x1p-10)),
        packed_column(block(y), are_whole(block(y)) ? 1 : step),
        packed_column(block(model), model_step > 0 ? std::min(step, model_step) : step),
        sigma.empty() ? "" : ',' + packed_column(block(sigma), step / 4));
  }
  packed.json += ']';
  return packed;
}

}  // namespace granary::app::report
