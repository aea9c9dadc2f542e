#include "core/lu/detail/inverse.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

namespace granary::lu::detail {
namespace {

long double sum_of_sizes(Weights const& v) {
  return std::accumulate(v.begin(), v.end(), 0.0L, [](long double sum, long double x) { return sum + std::abs(x); });
}

/// One estimate, which asks for a solve at a time. A round applies the matrix to a vector, and then its transpose to
/// the signs of the result.
class NormSearch {
 public:
  explicit NormSearch(WeightedInverse const& matrix) : matrix_(matrix), v_(matrix.left.size()) {
    // Not all alike, since the null vectors of matrices that people write down are often orthogonal to that.
    std::mt19937_64 random(v_.size());
    for (auto& value : v_) value = 0.5 + static_cast<double>(random() >> 11) * 0x1p-53;
  }

  [[nodiscard]] bool has_ended() const { return has_ended_; }
  [[nodiscard]] long double norm() const { return norm_; }
  [[nodiscard]] bool wants_transposed() const { return matrix_.is_transposed != is_returning_; }

  void append_column(std::vector<double>& columns) {
    Weights weighted = is_returning_ ? matrix_.left : matrix_.right;
    for (std::size_t i = 0; i < v_.size(); ++i) weighted[i] *= v_[i];
    column_size_ = sum_of_sizes(weighted);
    for (auto const value : weighted)
      columns.push_back(column_size_ == 0 ? 0 : static_cast<double>(value / column_size_));
  }

  void take_solution(double const* solution) {
    Weights image = is_returning_ ? matrix_.right : matrix_.left;
    for (std::size_t i = 0; i < v_.size(); ++i) image[i] *= solution[i] * column_size_;
    is_returning_ ? end_round(image) : turn_back(image);
    is_returning_ = !is_returning_;
  }

 private:
  void turn_back(Weights const& image) {
    gain_ = sum_of_sizes(image) / sum_of_sizes(v_);
    std::transform(image.begin(), image.end(), v_.begin(), [](long double value) { return value < 0 ? -1 : 1; });
  }

  /// The slope of the gain says which column to try next, and is itself a lower bound on the column's norm.
  void end_round(Weights& slope) {
    constexpr int most_rounds = 5;
    if (!std::isfinite(gain_ + sum_of_sizes(slope))) {
      norm_ = std::numeric_limits<long double>::infinity();
      has_ended_ = true;
      return;
    }
    for (auto& value : slope) value = std::abs(value);
    auto const steepest = std::max_element(slope.begin(), slope.end());
    bool const at_the_top = rounds_ > 0 && *steepest <= 1.05 * std::max(gain_, norm_);
    norm_ = std::max({norm_, gain_, *steepest});
    has_ended_ = ++rounds_ == most_rounds || at_the_top;
    std::fill(v_.begin(), v_.end(), 0);
    v_[steepest - slope.begin()] = 1;
  }

  WeightedInverse const& matrix_;
  Weights v_;
  long double column_size_ = 0, gain_ = 0, norm_ = 0;
  int rounds_ = 0;
  bool is_returning_ = false, has_ended_ = false;
};

}  // namespace

std::vector<long double> estimate_norms(Inverse const& inverse, std::vector<WeightedInverse> const& matrices) {
  std::vector<NormSearch> searches(matrices.begin(), matrices.end());
  auto const has_ended = [](NormSearch const& search) { return search.has_ended(); };
  for (bool transposed = false; !std::all_of(searches.begin(), searches.end(), has_ended); transposed = !transposed) {
    std::vector<NormSearch*> served;
    std::vector<double> columns;
    for (auto& search : searches)
      if (!search.has_ended() && search.wants_transposed() == transposed)
        served.emplace_back(&search)->append_column(columns);
    if (served.empty()) continue;
    (transposed ? inverse.apply_transposed : inverse.apply)(columns);
    for (std::size_t k = 0; k < served.size(); ++k)
      served[k]->take_solution(&columns[k * columns.size() / served.size()]);
  }
  std::vector<long double> norms(searches.size());
  std::transform(searches.begin(), searches.end(), norms.begin(), [](auto const& search) { return search.norm(); });
  return norms;
}

}  // namespace granary::lu::detail
