#include "core/amplitude/detail/event_pass.hpp"

#include <algorithm>

#include "core/amplitude/detail/device.hpp"
#include "core/amplitude/detail/event_block.hpp"
#include "core/runtime/device/partial_sums.hpp"

namespace granary::amplitude::detail {

using runtime::divide_up;

using runtime::limits;
using runtime::smaller;

inline constexpr int most_threads = on_gpu ? block_events : 1;
inline constexpr int tile_terms = tile_side * tile_side;

/// Boosts need more registers than the rest.
constexpr int teams_of_a_unit(bool reads_events) {
  return !on_gpu ? 1 : reads_events ? 2 : 3;
}

/// How a launch is divided. A team has its columns and then its sums in the device's work memory.
struct Layout {
  int teams;
  int threads;
  int tiles;
  int strands;  ///< the threads that share a tile's events
  int columns;
  int fast_columns = 0;  ///< how many of the program's are in scratch instead

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION int width() const { return (on_gpu ? strands : 1) * lanes<double>; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index first_sum() const { return Index{columns} * block_events; }
  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Index per_team() const {
    return first_sum() + Index{tiles} * tile_terms * width();
  }
};

template <bool ReadsEvents>
struct PassKernel {
  Layout layout;
  Instruction const* instructions;
  int length;
  Call const* calls;
  double const* numbers;
  Tile const* tiles;
  Event events;
  double const* weight;
  double* kept;
  int kept_columns;
  Column first_fast;
  double* work;

  /// A formula's short operations cannot hide the wait for memory, so each instruction fetches a part of the next
  /// block.
  KOKKOS_FORCEINLINE_FUNCTION void prefetch_part(double const* next, int instruction) const {
    constexpr int numbers_in_line = 8;
    int const lines = kept_columns * (block_events / numbers_in_line);
    int const part = lines / length + 1;
    for (int line = instruction * part; line < smaller(lines, (instruction + 1) * part); ++line)
      runtime::prefetch(next + Index{line} * numbers_in_line);
  }

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(Member const& team) const {
    Index const rank = team.league_rank();
    EventBlock block{work + rank * layout.per_team(), kept, events, team.team_rank() * lanes<double>, layout.threads};
    double* const totals = block.work + layout.first_sum();
    if (layout.fast_columns > 0)
      block.fast = {runtime::scratch<double>(team, Index{layout.fast_columns} * block_events), first_fast,
                    layout.fast_columns};
    for (Index i = team.team_rank(); i < layout.per_team() - layout.first_sum(); i += layout.threads) totals[i] = 0;
    for (int e = block.own; e < block_events; e += block.step())
      store_complex(block[one] + e, {runtime::splat(1.0), V{}});

    Index const blocks = events.last / block_events + 1;
    for (Index b = blocks * rank / layout.teams; b < blocks * (rank + 1) / layout.teams; ++b) {
      block.event.first = b * block_events;
      block.kept = kept + b * kept_columns * block_events;
      int const count = static_cast<int>(smaller<Index>(events.last + 1 - block.event.first, block_events));
      for (int e = team.team_rank(); e < block_events; e += on_gpu ? layout.threads : 1)
        block[weight_column][e] = e >= count ? 0 : weight != nullptr ? weight[block.event.first + e] : 1;
      for (int i = 0; i < length; ++i) {
        if (!on_gpu && !ReadsEvents && b + 1 < blocks) prefetch_part(block.kept + kept_columns * block_events, i);
        execute<ReadsEvents>(block, instructions[i], calls, numbers);
      }
      runtime::synchronize(team);
      for (int item = team.team_rank(); item < layout.tiles * layout.strands; item += layout.threads) {
        Tile const& tile = tiles[item / layout.strands];
        int const first = on_gpu ? item % layout.strands : 0;
        double* const sums = totals + Index{item / layout.strands} * tile_terms * layout.width() + first;
        tile.height == 1 ? add_products<1>(block, tile, first, layout.width(), sums)
                         : add_products<tile_side>(block, tile, first, layout.width(), sums);
      }
      runtime::synchronize(team);
    }
  }
};

namespace {

std::vector<Column> const& rows_of(Table const& table) {
  return table.rows.empty() ? table.columns : table.rows;
}

/// Calls visitor(first row, first column) for each tile. A symmetric table has none above its diagonal.
template <class Visitor>
void for_tiles(Table const& table, Visitor const& visitor) {
  for (Index row = 0; row < std::ssize(rows_of(table)); row += tile_side)
    for (Index column = 0; column < (table.rows.empty() ? row + 1 : std::ssize(table.columns)); column += tile_side)
      visitor(row, column);
}

std::vector<Tile> tiles_of(std::span<Table const> tables) {
  std::vector<Tile> tiles;
  for (auto const& table : tables)
    for_tiles(table, [&](Index row, Index column) {
      auto const& rows = rows_of(table);
      Tile tile{row + 1 == std::ssize(rows) ? 1 : tile_side, {}, {}};
      for (int k = 0; k < tile_side; ++k) {
        tile.rows[k] = row + k < std::ssize(rows) ? rows[row + k] : one;
        tile.columns[k] = column + k < std::ssize(table.columns) ? table.columns[column + k] : one;
      }
      tiles.push_back(tile);
    });
  return tiles;
}

Layout layout_for(Program const& program, std::size_t tiles, Index events, bool reads_events) {
  Layout layout{0, smaller(most_threads, limits().team_size), static_cast<int>(tiles), on_gpu ? 8 : 1, program.columns};
  while (on_gpu && tiles > 0 && 2 * layout.strands * layout.tiles <= layout.threads) layout.strands *= 2;
  if (on_gpu && program.first_fast > 0)
    layout.fast_columns = static_cast<int>(smaller<Index>(
        fast_columns, (limits().scratch - runtime::scratch_alignment) / (block_events * Index{sizeof(double)})));
  // Fewer teams where their memory would pass 512 MB.
  Index const teams =
      smaller<Index>(limits().units * teams_of_a_unit(reads_events), divide_up(Index{1} << 26, layout.per_team()));
  layout.teams = static_cast<int>(smaller(teams, divide_up(events, block_events)));
  return layout;
}

}  // namespace

struct EventPass::State {
  Device& device;
  Program const& program;
  Sample const& sample;
  std::size_t first_tiles;  ///< those of the first table
  Vector<Tile> tiles;
  Vector<Instruction> instructions;
  Vector<Call> calls;
  Vector<double> numbers;
  std::shared_ptr<double> kept;
  Kokkos::View<double*, runtime::PinnedSpace> staged = {};  ///< the numbers, and then the sums
  bool first_table_only = false;

  [[nodiscard]] double* sums() const { return staged.data() + numbers.size(); }
  [[nodiscard]] std::size_t tile_count() const { return first_table_only ? first_tiles : tiles.size(); }

  template <bool ReadsEvents>
  void launch(char const* label, std::size_t first, std::size_t length, std::size_t tile_count) {
    if (sample.count == 0) return;
    Layout const layout = layout_for(program, tile_count, sample.count, ReadsEvents);
    if (auto const need = layout.teams * layout.per_team(); need > static_cast<Index>(device.work.size())) {
      device.exec.fence();
      device.work = {};
      device.work = runtime::allocate<Vector<double>>("granary::amplitude::work", need);
    }
    Kokkos::deep_copy(device.exec, numbers, runtime::HostSpan<double const>(staged.data(), numbers.size()));
    runtime::BoundedTeams<most_threads * teams_of_a_unit(ReadsEvents)> policy(device.exec, layout.teams,
                                                                              layout.threads);
    if (layout.fast_columns > 0)
      policy.set_scratch_size(
          runtime::fast_scratch,
          Kokkos::PerTeam(runtime::scratch_bytes<double>(Index{layout.fast_columns} * block_events)));
    Kokkos::parallel_for(
        label, runtime::as_kernel_argument(policy),
        PassKernel<ReadsEvents>{layout, instructions.data() + first, static_cast<int>(length), calls.data(),
                                numbers.data(), tiles.data(),
                                Event{sample.p4.get(), sample.particles, 0, sample.count - 1}, sample.weight.get(),
                                kept.get(), program.kept_columns, program.first_fast, device.work.data()});
    if (tile_count == 0) return;
    runtime::PartialSums const partial{.values = device.work.data() + layout.first_sum(),
                                       .row_stride = layout.per_team(),
                                       .rows = layout.teams,
                                       .terms = layout.tiles * tile_terms,
                                       .width = layout.width()};
    runtime::add_partial_sums("granary::amplitude::add_teams", device.exec, partial, layout.threads, sums());
  }
};

EventPass::EventPass(Device& device, Program const& program, Sample const& sample) {
  auto instructions = program.once;
  instructions.insert(instructions.end(), program.each.begin(), program.each.end());
  state_ = std::make_unique<State>(
      State{device, program, sample, tiles_of(std::span(program.tables).first(program.tables.empty() ? 0 : 1)).size(),
            runtime::to_device(device.exec, "granary::amplitude::tiles", tiles_of(program.tables)),
            runtime::to_device(device.exec, "granary::amplitude::instructions", instructions),
            runtime::to_device(device.exec, "granary::amplitude::calls", program.calls),
            runtime::allocate<Vector<double>>("granary::amplitude::numbers", program.numbers.size()),
            allocate_numbers("kept", runtime::round_up(sample.count, block_events) * program.kept_columns)});
  state_->staged = runtime::allocate<decltype(State::staged)>(
      "granary::amplitude::staged", program.numbers.size() + state_->tiles.size() * tile_terms);
  if (program.once.empty()) return;
  write_numbers(program, {}, state_->staged.data());
  state_->launch<true>("granary::amplitude::prepare", 0, program.once.size(), 0);
  device.exec.fence();
}

EventPass::~EventPass() = default;

void EventPass::start(std::span<double const> parameters, bool first_table_only, bool is_guarded) {
  auto const& program = state_->program;
  write_numbers(program, parameters, state_->staged.data());
  for (int const guard : program.guards) state_->staged(guard) = is_guarded ? 1 : 0;
  state_->first_table_only = first_table_only;
  bool const reads_events = std::any_of(program.each.begin(), program.each.end(), [](Instruction const& i) {
    return i.operation == Operation::kinematics || i.operation == Operation::quantity;
  });
  auto const launch = reads_events ? &State::launch<true> : &State::launch<false>;
  (*state_.*launch)("granary::amplitude::pass", program.once.size(), program.each.size(), state_->tile_count());
}

std::vector<std::vector<double>> EventPass::finish(runtime::Ranks const& ranks) {
  state_->device.exec.fence();
  std::span const sums(state_->sums(), state_->tile_count() * tile_terms);
  if (state_->sample.count == 0) std::fill(sums.begin(), sums.end(), 0.0);
  ranks.sum(sums);
  std::vector<std::vector<double>> tables;
  double const* tile = sums.data();
  for (auto const& table : state_->program.tables) {
    Index const height = std::ssize(rows_of(table));
    Index const width = std::ssize(table.columns);
    auto& entries = tables.emplace_back(height * width);
    for_tiles(table, [&](Index row, Index column) {
      for (Index i = row; i < smaller(row + tile_side, height); ++i)
        for (Index j = column; j < smaller(column + tile_side, width); ++j) {
          entries[i * width + j] = tile[(i - row) * tile_side + j - column];
          if (table.rows.empty()) entries[j * width + i] = entries[i * width + j];
        }
      tile += tile_terms;
    });
    if (state_->first_table_only) break;
  }
  return tables;
}

std::shared_ptr<double const> EventPass::kept() const {
  return state_->kept;
}

EventPass::Bytes EventPass::bytes(Program const& program, Index events) {
  std::size_t tiles = 0;
  for (auto const& table : program.tables) for_tiles(table, [&](Index, Index) { ++tiles; });
  Layout const layout = layout_for(program, tiles, events, false);
  return {static_cast<double>(events + block_events) * program.kept_columns * sizeof(double) +
              static_cast<double>(tiles * sizeof(Tile)),
          static_cast<double>(layout.teams * layout.per_team()) * sizeof(double)};
}

}  // namespace granary::amplitude::detail
