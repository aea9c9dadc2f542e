#include "core/amplitude/detail/linear_pass.hpp"

#include <algorithm>

#include "core/amplitude/detail/device.hpp"
#include "core/amplitude/detail/event_pass.hpp"
#include "core/amplitude/detail/linear_kernel.hpp"

namespace granary::amplitude::detail {

constexpr int slot_of(int column) {
  return column / linear_side * linear_group + column % linear_side;
}

/// Columns of a part's table whose products are summed. Their tiles are those up to the diagonal, row by row.
struct Square {
  int size;
  int first_tile;  ///< within the part

  /// Its place among the part's sums.
  [[nodiscard]] int term(int i, int j, int tiles) const {
    if (i < j) std::swap(i, j);
    int const row = i / linear_side;
    return (i % linear_side * linear_side + j % linear_side) * tiles + first_tile + row * (row + 1) / 2 +
           j / linear_side;
  }
};

/// What the kernel reads, for all parts, before it goes to the device.
struct LinearLists {
  std::vector<LinearPart> parts;
  std::vector<Component> by_sum, by_coupling;
  std::vector<Stretch> stretches;
  std::vector<LinearTile> tiles;
  std::vector<std::vector<Square>> squares;  ///< of each part: that of the gradient, and then one for each sum

  void add(LinearPass::Input const& input, double const* kept, std::vector<bool> const& is_used) {
    auto const& sums = input.plan->sums;
    auto& own = squares.emplace_back();
    LinearPart part{kept, nullptr, input.sample->count, static_cast<int>(is_used.size()), 0, {}, {}, {}, {}, 0, 0};
    part.components.first = count(by_sum);
    part.tiles.first = count(tiles);
    auto const add_square = [&](int size) {
      own.push_back({size, count(tiles) - part.tiles.first});
      int const first = part.slots;
      part.slots += runtime::divide_up(size, linear_side) * linear_group;
      for (int row = first; row < part.slots; row += linear_group)
        for (int column = first; column <= row; column += linear_group)
          tiles.push_back({row, column, first == 0 ? -2 : -1});
    };
    add_square(2 + static_cast<int>(input.couplings->variables()));

    part.sums.first = count(stretches);
    for (auto const& sum : sums) {
      Stretch stretch{count(by_sum), count(by_sum), 0};
      for (int const a : sum)
        for (int const column : {2 * a, 2 * a + 1})
          if (is_used[column])
            by_sum.push_back({column, part.slots + slot_of(stretch.end++ - stretch.first), 0, column % 2 == 1});
      add_square(stretch.end - stretch.first);
      stretch.slot = std::exchange(part.slots, part.slots + 2);
      for (int k = stretch.first; k < stretch.end; ++k) by_sum[k].sum = stretch.slot;
      stretches.push_back(stretch);
    }
    part.components.end = count(by_sum);
    part.sums.end = part.couplings.first = count(stretches);
    for (int c = 0; c < count(input.couplings->first_wave); ++c) {
      int const first = count(by_coupling);
      for (int k = part.components.first; k < part.components.end; ++k)
        if (input.couplings->of_wave[by_sum[k].column / 2] == c) by_coupling.push_back(by_sum[k]);
      stretches.push_back({first, count(by_coupling), slot_of(2 + 2 * c)});
    }
    part.couplings.end = count(stretches);
    part.tiles.end = count(tiles);
    part.slots += 2;
    for (int t = part.tiles.first; t < part.tiles.end; ++t) tiles[t].weight += part.slots;  // it counted from the end
    parts.push_back(part);
  }

  template <class List>
  static int count(List const& list) {
    return static_cast<int>(list.size());
  }
};

namespace {

/// The sizes of a launch.
LinearKernel shape_for(std::vector<LinearPart> const& parts, int threads) {
  LinearKernel kernel{};
  int tiles = 0;
  for (auto const& part : parts) {
    kernel.slots = std::max(kernel.slots, part.slots);
    tiles = std::max(tiles, part.tiles.end - part.tiles.first);
  }
  auto const table_size = [&] { return LinearKernel::Rows{nullptr, kernel.rows, kernel.slots}.size(); };
  auto const fits = [&] { return runtime::scratch_bytes<double>(table_size()) <= runtime::limits().scratch; };
  for (kernel.rows = 128; on_gpu && kernel.rows > 32 && !fits();) kernel.rows /= 2;
  kernel.is_table_in_scratch = on_gpu && fits();
  if (!kernel.is_table_in_scratch) kernel.rows = 128;
  kernel.strands = std::clamp(threads / tiles, 1, 32);
  kernel.first_total = runtime::round_up(Index{tiles} * linear_terms, 8);
  kernel.first_table = kernel.first_total * (1 + kernel.strands * lanes<double>);
  kernel.per_team = runtime::round_up(kernel.first_table + (kernel.is_table_in_scratch ? 0 : table_size()), 8);
  return kernel;
}

/// Gives each part its teams. Neighbours in the launch have different parts, so a CPU's threads get equal shares.
std::vector<int> share_out(std::vector<LinearPart>& parts, LinearKernel const& kernel) {
  Index all_blocks = 0;
  for (auto const& part : parts) all_blocks += runtime::divide_up(part.events, kernel.rows);
  // Fewer teams where their memory would pass 256 MB.
  Index const room = runtime::divide_up(Index{1} << 25, kernel.per_team * (on_gpu ? 1 : std::ssize(parts)));
  Index const wanted = std::min<Index>(runtime::limits().units * linear_teams, room);
  Index const each = std::max<Index>(1, runtime::divide_up(all_blocks, wanted));
  int total = 0;
  for (auto& part : parts) {
    Index const blocks = runtime::divide_up(part.events, kernel.rows);
    part.teams = static_cast<int>(on_gpu ? runtime::divide_up(blocks, each) : std::min(blocks, wanted));
    part.first_team = std::exchange(total, total + part.teams);
  }
  std::vector<int> teams;
  for (int own = 0; std::ssize(teams) < 2 * total; ++own)
    for (int p = 0; p < std::ssize(parts); ++p)
      if (own < parts[p].teams) teams.insert(teams.end(), {p, own});
  return teams;
}

}  // namespace

struct LinearPass::State {
  Device& device;
  std::vector<Input> inputs;
  std::vector<std::shared_ptr<double const>> kept = {};
  LinearLists lists = {};
  LinearKernel kernel = {};
  int threads = runtime::smaller(linear_threads, runtime::limits().team_size);

  Vector<LinearPart> parts = {};
  Vector<Component> by_sum = {}, by_coupling = {};
  Vector<Stretch> stretches = {};
  Vector<LinearTile> tiles = {};
  Vector<int> teams = {};
  Vector<double> factors = {}, work = {};
  Kokkos::View<double*, runtime::PinnedSpace> staged = {};  ///< the factors, and then the sums

  [[nodiscard]] int terms() const { return static_cast<int>(kernel.first_total); }
  [[nodiscard]] double* sums() const { return staged.data() + factors.size(); }

  void keep_amplitudes(Input const& input) {
    Program const program = amplitude_program(*input.plan);
    Sample unweighted = *input.sample;
    unweighted.weight = nullptr;
    EventPass pass(device, program, unweighted);
    pass.start({});
    std::vector<bool> is_used;
    for (auto const& squares : pass.finish(runtime::Ranks())) is_used.push_back(squares.front() != 0);
    lists.add(input, kept.emplace_back(pass.kept()).get(), is_used);
  }

  void stage(std::span<double const> parameters) {
    bool weights_are_new = false;
    for (std::size_t p = 0; p < inputs.size(); ++p) {
      LinearPart& part = lists.parts[p];
      double const* const weight = inputs[p].sample->weight.get();
      weights_are_new = std::exchange(part.weight, weight) != weight || weights_are_new;
      for (int k = part.components.first; k < part.components.end; ++k) {
        auto const factor = inputs[p].plan->waves[lists.by_sum[k].column / 2].coefficient(parameters);
        staged(2 * k) = lists.by_sum[k].is_imaginary ? -factor.imag() : factor.real();
        staged(2 * k + 1) = lists.by_sum[k].is_imaginary ? factor.real() : factor.imag();
      }
    }
    if (weights_are_new) runtime::upload<LinearPart>(device.exec, lists.parts, parts.data());
    Kokkos::deep_copy(device.exec, factors, runtime::HostSpan<double const>(staged.data(), factors.size()));
  }
};

LinearPass::LinearPass(Device& device, std::vector<Input> const& inputs)
    : state_(std::make_unique<State>(State{device, inputs})) {
  State& s = *state_;
  for (auto const& input : inputs) s.keep_amplitudes(input);
  s.kernel = shape_for(s.lists.parts, s.threads);
  auto const teams = share_out(s.lists.parts, s.kernel);
  auto const put = [&](auto& view, auto const& list) {
    return (view = runtime::to_device(device.exec, "granary::amplitude::linear_lists", list)).data();
  };
  s.kernel.parts = put(s.parts, s.lists.parts);
  s.kernel.by_sum = put(s.by_sum, s.lists.by_sum);
  s.kernel.by_coupling = put(s.by_coupling, s.lists.by_coupling);
  s.kernel.stretches = put(s.stretches, s.lists.stretches);
  s.kernel.tiles = put(s.tiles, s.lists.tiles);
  s.kernel.teams = put(s.teams, teams);
  s.kernel.factors = put(s.factors, std::vector<double>(2 * s.lists.by_sum.size()));
  s.work = runtime::allocate<Vector<double>>("granary::amplitude::work", std::ssize(teams) / 2 * s.kernel.per_team);
  s.kernel.work = s.work.data();
  s.staged = decltype(s.staged)("granary::amplitude::staged", s.factors.size() + inputs.size() * s.terms());
}

LinearPass::~LinearPass() = default;

void LinearPass::run(std::span<double const> parameters) {
  State& s = *state_;
  if (s.teams.size() == 0) return;
  s.stage(parameters);
  // Asking for that many teams outright would fail wherever their scratch does not fit one multiprocessor.
  runtime::BoundedTeams<linear_threads * linear_teams> policy(s.device.exec, static_cast<int>(s.teams.size() / 2),
                                                              s.threads);
  if (s.kernel.is_table_in_scratch)
    policy.set_scratch_size(runtime::fast_scratch,
                            Kokkos::PerTeam(runtime::scratch_bytes<double>(
                                LinearKernel::Rows{nullptr, s.kernel.rows, s.kernel.slots}.size())));
  Kokkos::parallel_for("granary::amplitude::linear_pass", runtime::as_kernel_argument(policy), s.kernel);
  Kokkos::parallel_for("granary::amplitude::add_teams",
                       runtime::Range(s.device.exec, 0, std::ssize(s.inputs) * s.terms()),
                       AddLinearTeams{s.parts.data(), s.work.data(), s.kernel.per_team, s.terms(), s.sums()});
  s.device.exec.fence();
}

void LinearPass::add(std::size_t input, double sign, LinearSums& sums) const {
  auto const& lists = state_->lists;
  LinearPart const& part = lists.parts[input];
  double const* const terms = state_->sums() + input * state_->terms();
  auto square = lists.squares[input].begin();
  auto const entry = [&](int i, int j) { return sign * terms[square->term(i, j, part.tiles.end - part.tiles.first)]; };
  sums.logarithms += entry(1, 0);
  for (int i = 0; i < square->size - 2; ++i) {
    sums.gradient[i] += entry(2 + i, 0);
    for (int j = 0; j < square->size - 2; ++j) sums.products(i, j) += entry(2 + i, 2 + j);
  }
  auto const& coupling_of = state_->inputs[input].couplings->of_wave;
  for (int s = part.sums.first; s < part.sums.end; ++s) {
    ++square;
    Component const* const members = lists.by_sum.data() + lists.stretches[s].first;
    for (int k = 0; k < square->size; ++k)
      for (int l = 0; l < square->size; ++l) {
        // A part of a product of amplitudes: the real one if both components are of one kind.
        int const a = 2 * coupling_of[members[k].column / 2];
        int const b = 2 * coupling_of[members[l].column / 2];
        bool const is_real = members[k].is_imaginary == members[l].is_imaginary;
        double const twice = (is_real || members[k].is_imaginary ? 2 : -2) * entry(k, l);
        sums.bends(a, is_real ? b : b + 1) += twice;
        sums.bends(a + 1, is_real ? b + 1 : b) += is_real ? twice : -twice;
      }
  }
}

runtime::Work LinearPass::work(std::size_t input) const {
  auto const& components = state_->lists.parts[input].components;
  double const count = components.end - components.first;
  runtime::Work work{.bytes = count * sizeof(double), .flops = 8 * count};
  for (auto const& square : state_->lists.squares[input]) work.flops += square.size * (square.size + 1.0);
  return work;
}

}  // namespace granary::amplitude::detail
