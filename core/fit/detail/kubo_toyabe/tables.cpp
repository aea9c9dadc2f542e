#include "core/fit/detail/kubo_toyabe/tables.hpp"

#include "core/fit/detail/kubo_toyabe/solver.hpp"

namespace granary::fit::detail {

using namespace runtime;

struct FillTables {
  Collocation const* rule;
  Table const* tables;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(Member const& team) const {
    Solver(*rule, tables[team.league_rank()]).run(team);
  }
};

/// A team of one, on the host.
struct Alone {
  static KOKKOS_INLINE_FUNCTION int team_rank() { return 0; }
  static KOKKOS_INLINE_FUNCTION int team_size() { return 1; }
  static KOKKOS_INLINE_FUNCTION void team_barrier() {}
};

namespace {

constexpr int n = Collocation::nodes;

Collocation gauss_legendre() {
  Collocation rule{};
  double u[n];
  for (int i = 0; i < n; ++i) {
    u[i] = -std::cos(std::numbers::pi * (i + 0.75) / (n + 0.5));
    for (int round = 0; round < 6; ++round) {
      double value = u[i];
      double before = 1;
      for (int k = 2; k <= n; ++k) before = std::exchange(value, ((2 * k - 1) * u[i] * value - (k - 1) * before) / k);
      double const slope = n * (u[i] * value - before) / (u[i] * u[i] - 1);
      u[i] -= value / slope;
      rule.weight[i] = 1 / ((1 - u[i] * u[i]) * slope * slope);
    }
    rule.node[i] = (u[i] + 1) / 2;
  }
  for (int j = 0; j < n; ++j) {
    double lagrange[n] = {1};
    for (int i = 0; i < n; ++i)
      for (int power = n - 1; power >= 0 && i != j; --power)
        lagrange[power] = ((power > 0 ? lagrange[power - 1] : 0) - u[i] * lagrange[power]) / (u[j] - u[i]);
    for (int power = 0; power < n; ++power) rule.integral[j][power + 1] = lagrange[power] / (2 * (power + 1));
    rule.integral[j][0] = -rule.integral_to(j, 0);
    for (int i = 0; i < n; ++i) rule.integral_at_node[j][i] = rule.integral_to(j, rule.node[i]);
  }
  return rule;
}

/// A panel of 3 radians of the fastest change leaves errors near 1e-11.
Table plan(KuboToyabe const& function, double end, double radians = 3) {
  Table table{function};
  bool const gaussian = Solver::is_gaussian(table);
  double const fastest =
      std::hypot(2 * std::numbers::pi * function.frequency, function.hop + (gaussian ? 4 : 2) * function.width);
  double const forgotten = gaussian ? std::min(9 / function.width, 40 / function.hop)  //
                                    : 40 / (function.width + function.hop);
  // Every mode but the slowest decays at half the hop rate or faster.
  double const horizon =
      std::clamp(end, 1e-9, std::max(1e-9, Solver::is_dynamic(table) ? 60 / function.hop : forgotten));
  table.step = std::min(radians / fastest, 1.001 * horizon);
  double const panels = std::ceil(1.0001 * horizon / table.step);
  double const memory = std::min(panels, std::ceil(forgotten / table.step) + 1);
  double const finer = 3 / radians;
  if (std::isfinite(fastest) && panels <= 0x1p17 * finer &&
      (!Solver::is_dynamic(table) || panels * memory <= 0x1p28 * finer * finer)) {
    table.panels = static_cast<int>(panels);
    table.memory = static_cast<int>(memory);
  }
  return table;
}

template <class T>
void grow(Vector<T>& view, Index size) {
  if (static_cast<Index>(view.size()) >= size) return;
  view = {};
  view = allocate<Vector<T>>("granary::fit::tables", size + size / 2);
}

}  // namespace

int Tables::request(KuboToyabe const& function, double end) {
  // A NaN would upset the order of the map.
  bool const defined = !std::isnan(function.frequency + function.width + function.hop);
  Request const first{static_cast<int>(requests_.size()), end};
  auto& known = requests_.try_emplace(defined ? function : KuboToyabe{.width = infinity}, first).first->second;
  known.end = std::max(known.end, end);
  return known.number;
}

Table const* Tables::compute(Exec const& exec) {
  if (requests_.empty()) return nullptr;
  if (rule_.size() == 0) {
    auto const rule = gauss_legendre();
    rule_ = allocate<Vector<char>>("granary::fit::collocation", sizeof rule);
    upload<char>(exec, {reinterpret_cast<char const*>(&rule), sizeof rule}, rule_.data());
  }
  constexpr Index most_entries = Index{1} << 26;  // 2 GB
  std::vector<Table> tables(requests_.size());
  Index total = 0;
  for (auto const& [function, request] : requests_) {
    Table& table = tables[request.number] = plan(function, request.end);
    if (total + Solver::entries_for(table) > most_entries) table.panels = table.memory = 0;
    total += Solver::entries_for(table);
  }
  grow(entries_, total);
  grow(tables_, std::ssize(tables));
  Sloped* next = entries_.data();
  for (Table& table : tables) table.entries = std::exchange(next, next + Solver::entries_for(table));
  upload<Table>(exec, tables, tables_.data());
  BoundedTeams<Solver::threads> const policy(exec, static_cast<int>(tables.size()),
                                             on_gpu ? smaller(int{Solver::threads}, limits().team_size) : 1);
  Kokkos::parallel_for("granary::fit::kubo_toyabe", as_kernel_argument(policy),
                       FillTables{reinterpret_cast<Collocation const*>(rule_.data()), tables_.data()});
  return tables_.data();
}

std::vector<double> polarisation(KuboToyabe const& function, std::span<double const> times) {
  static Collocation const rule = gauss_legendre();
  double end = 0;
  for (double const time : times) end = std::max(end, time);
  Table table = plan(function, end, 2.25);
  std::vector<Sloped> entries(Solver::entries_for(table));
  table.entries = entries.data();
  Solver(rule, table).run(Alone());
  std::vector<double> values(times.size());
  for (std::size_t i = 0; i < times.size(); ++i) values[i] = table.at(times[i], Function::kubo_toyabe);
  return values;
}

}  // namespace granary::fit::detail
