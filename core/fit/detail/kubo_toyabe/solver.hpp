// Fills a Table.
//
// With S the static function and r the hop rate, the strong-collision equation P = g + r g * P, where g = S exp(-r t)
// and * is a convolution, is the same as
//
//     P' = k + r k * P,   P(0) = 1,   k = S' exp(-r t).
//
// S' has a closed form, k dies away, and nothing cancels when the hops are fast. On each panel, P' is the polynomial
// that satisfies this at the Gauss-Legendre nodes.
#pragma once

#include <numbers>

#include "core/fit/detail/kubo_toyabe/table.hpp"
#include "core/runtime/device/launch.hpp"

namespace granary::fit::detail {

/// On a panel of length 1.
struct Collocation {
  static constexpr int nodes = Table::degree;
  double node[nodes];
  double weight[nodes];
  /// The integral of the Lagrange polynomial of node j, from the panel's start: its coefficient of each power of u.
  double integral[nodes][Table::degree + 1];
  double integral_at_node[nodes][nodes];  ///< [j][i]

  [[nodiscard]] KOKKOS_INLINE_FUNCTION double integral_to(int j, double place) const {
    double value = 0;
    for (int power = Table::degree; power >= 0; --power) value = value * (2 * place - 1) + integral[j][power];
    return value;
  }
};

class Solver {
 public:
  static constexpr int n = Collocation::nodes;
  static constexpr int slices = runtime::on_gpu ? 20 : 1;  ///< of the past, for each node
  static constexpr int threads = n * slices;

  static KOKKOS_INLINE_FUNCTION bool is_dynamic(Table const& table) {
    return table.function.kind >= Relaxation::dynamic_gauss;
  }
  static KOKKOS_INLINE_FUNCTION bool is_gaussian(Table const& table) {
    return table.function.kind == Relaxation::static_gauss || table.function.kind == Relaxation::dynamic_gauss;
  }
  /// The table's entries, and the work space after them.
  static Index entries_for(Table const& table) {
    Index const own = Index{table.panels} * (Table::degree + 1) + 2 + (3 + slices + 2 * n) * n;
    return own + (is_dynamic(table) ? (Index{table.panels} + Index{table.memory} * n) * n : 0);
  }

  KOKKOS_INLINE_FUNCTION Solver(Collocation const& rule, Table const& table)
      : rule_(rule),
        table_(table),
        hop_(Sloped::variable(table.function.hop, 2)),
        rate_(table.tail() + 2),
        right_(rate_ + n),
        from_start_(right_ + n),
        partial_(from_start_ + n),
        local_(partial_ + slices * n),
        inverse_(local_ + n * n),
        past_(inverse_ + n * n),
        lagged_(past_ + (is_dynamic(table) ? table.panels * n : 0)) {}

  template <class Member>
  KOKKOS_INLINE_FUNCTION void run(Member const& team) const {
    if (table_.panels == 0) return;
    if (is_dynamic(table_)) prepare(team);
    Sloped start{1};
    for (int panel = 0; panel < table_.panels; ++panel) {
      find_rates(team, panel, start);
      runtime::for_items(team, Table::degree + 1 + (is_dynamic(table_) ? n : 0), [&](int item) {
        int const node = item - (Table::degree + 1);
        Sloped sum = item == 0 || node >= 0 ? start : Sloped{};
        for (int j = 0; j < n; ++j)
          sum += table_.step * (node < 0 ? rule_.integral[j][item] : rule_.integral_at_node[j][node]) * rate_[j];
        (node < 0 ? table_.entries[panel * (Table::degree + 1) + item] : past_[panel * n + node]) = sum;
      });
      for (int j = 0; j < n; ++j) start += table_.step * rule_.weight[j] * rate_[j];
      runtime::synchronize(team);
    }
    if (team.team_rank() > 0) return;
    Sloped rate;
    for (int power = 1; power <= Table::degree; ++power)
      rate += 2 * power / table_.step * table_.tail()[power - (Table::degree + 1)];
    table_.tail()[0] = start;
    table_.tail()[1] = start.value > 1e-11 && rate.value < 0 ? rate / start : Sloped{};
  }

 private:
  /// j_order(z) / z^order, of the spherical Bessel functions 0 to 2.
  static KOKKOS_INLINE_FUNCTION void reduced_bessels(double z, double (&f)[3]) {
    if (z > 1) {
      f[0] = ::sin(z) / z;
      f[1] = (f[0] - ::cos(z)) / (z * z);
      f[2] = (3 * f[1] - f[0]) / (z * z);
      return;
    }
    f[0] = f[1] = f[2] = 0;
    double term = 1;
    for (int k = 0; k < 10; ++k) {
      f[0] += term;
      f[1] += term / (2 * k + 3);
      f[2] += term / ((2 * k + 3) * (2 * k + 5));
      term *= -z * z / ((2 * k + 2) * (2 * k + 3));
    }
  }

  /// k, at a time counted in panels.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION Sloped kernel(double place) const {
    double const t = place * table_.step;
    Sloped const z = 2 * std::numbers::pi * t * Sloped::variable(table_.function.frequency, 0);
    Sloped const width = Sloped::variable(table_.function.width, 1);
    double f[3];
    reduced_bessels(z.value, f);
    Sloped const j0 = z.through(f[0], -z.value * f[1]);
    Sloped const j1_over_z = z.through(f[1], -z.value * f[2]);
    Sloped const wt = t * width;
    bool const gaussian = is_gaussian(table_);
    Sloped const exponent = t * hop_ + (gaussian ? 0.5 * wt * wt : wt);
    double const decay = ::exp(-exponent.value);
    return 2.0 * exponent.through(decay, -decay) * width *
           (gaussian ? wt * (wt * wt * j1_over_z - j0) : (1 + wt) * j1_over_z - j0);
  }

  /// What is the same for every panel: the weights of the past, and the equations among a panel's own nodes.
  template <class Member>
  KOKKOS_INLINE_FUNCTION void prepare(Member const& team) const {
    double const h = table_.step;
    runtime::for_items(team, table_.memory * n * n, [&](int item) {
      int const j = item / n % n;
      int const lag = item / (n * n) + 1;
      lagged_[item] = h * rule_.weight[j] * hop_ * kernel(lag + rule_.node[item % n] - rule_.node[j]);
    });
    Sloped* const weighted = inverse_;  // until the inverse takes its place
    runtime::for_items(team, n * n, [&](int item) {
      double const reach = rule_.node[item / n];
      weighted[item] = h * reach * rule_.weight[item % n] * hop_ * kernel(reach * (1 - rule_.node[item % n]));
    });
    runtime::synchronize(team);
    runtime::for_items(team, n * (n + 1), [&](int item) {
      int const i = item / (n + 1);
      int const j = item % (n + 1);
      Sloped sum;
      for (int q = 0; q < n; ++q)
        sum += (j < n ? h * rule_.integral_to(j, rule_.node[i] * rule_.node[q]) : 1) * weighted[i * n + q];
      (j < n ? local_[i * n + j] : from_start_[i]) = sum;
    });
    runtime::synchronize(team);
    // The inverse of 1 - local, which is small and nearly triangular, by Gauss-Seidel sweeps.
    runtime::for_items(team, n, [&](int column) {
      for (int i = 0; i < n; ++i) inverse_[i * n + column] = {};
      for (int turn = 0; turn < 6 * n; ++turn) {
        Sloped sum{turn % n == column ? 1.0 : 0.0};
        for (int j = 0; j < n; ++j) sum += local_[turn % n * n + j] * inverse_[j * n + column];
        inverse_[turn % n * n + column] = sum;
      }
    });
    runtime::synchronize(team);
  }

  /// P' at a panel's nodes.
  template <class Member>
  KOKKOS_INLINE_FUNCTION void find_rates(Member const& team, int panel, Sloped const& start) const {
    auto const source = [&](int i) { return panel < table_.memory ? kernel(panel + rule_.node[i]) : Sloped{}; };
    if (!is_dynamic(table_)) {
      runtime::for_items(team, n, [&](int i) { rate_[i] = source(i); });
      runtime::synchronize(team);
      return;
    }
    runtime::for_items(team, slices * n, [&](int item) {
      Sloped sum;
      for (int lag = item / n; lag < runtime::smaller(panel, table_.memory); lag += slices)
        for (int j = 0; j < n; ++j) sum += lagged_[(lag * n + j) * n + item % n] * past_[(panel - 1 - lag) * n + j];
      partial_[item] = sum;
    });
    runtime::synchronize(team);
    runtime::for_items(team, n, [&](int i) {
      Sloped sum = source(i) + from_start_[i] * start;
      for (int slice = 0; slice < slices; ++slice) sum += partial_[slice * n + i];
      right_[i] = sum;
    });
    runtime::synchronize(team);
    runtime::for_items(team, n, [&](int i) {
      Sloped sum;
      for (int j = 0; j < n; ++j) sum += inverse_[i * n + j] * right_[j];
      rate_[i] = sum;
    });
    runtime::synchronize(team);
  }

  Collocation const& rule_;
  Table table_;
  Sloped hop_;
  Sloped* rate_;
  Sloped* right_;
  Sloped* from_start_;  ///< what the panel's first value adds to the rate at each node
  Sloped* partial_;
  Sloped* local_;  ///< [i][j]: and what the rate at node j adds to that at node i
  Sloped* inverse_;
  Sloped* past_;    ///< P at all nodes so far
  Sloped* lagged_;  ///< [lag - 1][j][i]: the weight of node j, so many panels ago, for node i
};

}  // namespace granary::fit::detail
