#include "core/fit/detail/data_pass.hpp"

#include "core/fit/detail/bins.hpp"
#include "core/runtime/device/partial_sums.hpp"

namespace granary::fit::detail {

/// The partial sums of a task, for each term.
inline constexpr int partials = threads * lanes<double>;

/// Without a bin whose mean is not positive.
KOKKOS_FORCEINLINE_FUNCTION Contribution left_out(Contribution const& bin, V mu, V y) {
  auto const skipped = mu <= splat(double{least_mean});
  return {skipped ? skipped_count_cost * y : bin.statistic, skipped ? V{} : bin.r, bin.w};
}

/// With a `Capacity`, each thread keeps its sums in registers and its slots in fast scratch. Without, both are in
/// memory, and there is no limit to their number.
template <int Capacity>
struct PassKernel {
  Instruction const* program;
  int length;
  int const* outputs;
  int derivatives;
  int slot_count;
  int scratch_level;
  Task const* tasks;
  double* partial_sums;
  Table const* tables;
  bool is_poisson;
  bool skips_nonpositive;

  template <class Member>
  KOKKOS_INLINE_FUNCTION void operator()(Member const& team) const {
    Task const task = tasks[team.league_rank()];
    int const own = team.team_rank() * lanes<double>;
    ThreadSlots const slots{
        scratch<double>(team, Index{slot_count} * ThreadSlots::size, Capacity > 0 ? fast_scratch : scratch_level) +
        own};
    Index const terms = 1 + derivatives + derivatives * (derivatives + 1) / 2;
    double* const totals = partial_sums + team.league_rank() * terms * partials + own;

    constexpr int held = larger(Capacity, 1);
    V statistic{};
    V gradient[held] = {};
    V curvature[held * (held + 1) / 2] = {};
    int output[held + 1] = {};
    GRANARY_UNROLL
    for (int i = 0; i <= Capacity; ++i) output[i] = outputs[smaller(i, derivatives)];
    if constexpr (Capacity == 0)
      for (Index term = 0; term < terms; ++term) store(totals + term * partials, V{});

    for (int first = own; first < task.count; first += ThreadSlots::size) {
      V x[batch];
      V y[batch];
      GRANARY_UNROLL
      for (int k = 0; k < batch; ++k) {
        x[k] = fetch(task.x, first + k * ThreadSlots::stride, task.count);
        y[k] = fetch(task.y, first + k * ThreadSlots::stride, task.count);
      }
      GRANARY_UNROLL
      for (int k = 0; k < batch; ++k) slots.set(0, k, x[k]);
      interpret(program + Index{task.set} * length, length, slots, tables);

      Contribution bins[batch];
      GRANARY_UNROLL
      for (int k = 0; k < batch; ++k) {
        int const at = first + k * ThreadSlots::stride;
        V const mu = slots.get(output[0], k);
        bins[k] = is_poisson
                      ? poisson(mu, y[k])
                      : least_squares(mu, y[k], task.sigma != nullptr ? fetch(task.sigma, at, task.count) : splat(1.0));
      }
      if (skips_nonpositive) {
        GRANARY_UNROLL
        for (int k = 0; k < batch; ++k) bins[k] = left_out(bins[k], slots.get(output[0], k), y[k]);
      }
      GRANARY_UNROLL
      for (int k = 0; k < batch; ++k) {
        bins[k] = only_first(bins[k], task.count - first - k * ThreadSlots::stride);
        statistic += bins[k].statistic;
      }

      if constexpr (Capacity > 0) {
        GRANARY_UNROLL
        for (int k = 0; k < batch; ++k) {
          V d[held];
          GRANARY_UNROLL
          for (int i = 0; i < Capacity; ++i) {
            d[i] = derivative(slots, output[i + 1], k);
            gradient[i] += bins[k].r * d[i];
            V const weighted = bins[k].w * d[i];
            GRANARY_UNROLL
            for (int j = 0; j <= i; ++j) curvature[i * (i + 1) / 2 + j] += weighted * d[j];
          }
        }
      } else {
        add_in_memory(slots, bins, totals);
      }
    }

    store(totals, statistic);
    GRANARY_UNROLL
    for (int i = 0; i < Capacity; ++i) {
      if (i >= derivatives) break;
      store(totals + (1 + i) * partials, gradient[i]);
      GRANARY_UNROLL
      for (int j = 0; j <= i; ++j)
        store(totals + (1 + derivatives + i * (i + 1) / 2 + j) * partials, curvature[i * (i + 1) / 2 + j]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_in_memory(ThreadSlots slots, Contribution const (&bins)[batch],
                                                 double* totals) const {
    double* entry = totals + Index{1 + derivatives} * partials;
    for (int i = 0; i < derivatives; ++i) {
      V weighted[batch];
      V slope = load(totals + Index{1 + i} * partials);
      GRANARY_UNROLL
      for (int k = 0; k < batch; ++k) {
        V const d = derivative(slots, outputs[1 + i], k);
        slots.set(outputs[1 + i], k, d);
        slope += bins[k].r * d;
        weighted[k] = bins[k].w * d;
      }
      store(totals + Index{1 + i} * partials, slope);
      for (int j = 0; j <= i; ++j, entry += partials) {
        V sum = load(entry);
        GRANARY_UNROLL
        for (int k = 0; k < batch; ++k) sum += weighted[k] * slots.get(outputs[1 + j], k);
        store(entry, sum);
      }
    }
  }
};

namespace {

int capacity_for(int derivatives, int slots) {
  if (derivatives > 8 || slot_bytes(slots) > limits().scratch) return 0;
  return larger(4, round_up(derivatives, 2));
}

}  // namespace

std::vector<LaunchShape> shapes() {
  return on_gpu ? std::vector<LaunchShape>{{8}, {6}, {4}, {16}, {32}} : std::vector<LaunchShape>{{4}};
}

DataPass::DataPass(Exec const& exec, Program const& program, std::vector<Data> sets, Model model, LaunchShape shape)
    : exec_(exec),
      sets_(std::move(sets)),
      model_(std::move(model)),
      derivatives_(program.columns()),
      slots_(program.slots()),
      length_(program.length()),
      capacity_(capacity_for(derivatives_, slots_)),
      instructions_(allocate<Vector<Instruction>>("granary::fit::instructions", sets_.size() * length_ + 1)),
      outputs_(to_device(exec, "granary::fit::outputs", program.outputs())) {
  Index const terms = sum_count(derivatives_);
  Index bins = 0;
  for (auto const& set : sets_) bins += static_cast<Index>(set.x.size());
  // Fewer teams where their partial sums would take more than 256 MB.
  Index const teams =
      smaller(Index{limits().units} * shape.teams_per_unit, divide_up(Index{1} << 25, terms * partials));
  std::vector<Task> tasks;
  std::vector<Index> first_task{0};
  for (auto const& set : sets_) {
    auto const count = static_cast<Index>(set.x.size());
    Index const parts = larger<Index>(1, teams * count / larger<Index>(bins, 1));
    Index const length = smaller<Index>(round_up(divide_up(count, parts), ThreadSlots::size), 1 << 30);
    for (Index first = 0; first < count; first += length)
      tasks.push_back({set.x.data() + first, set.y.data() + first,
                       set.sigma.size() > 0 ? set.sigma.data() + first : nullptr,
                       static_cast<int>(smaller(length, count - first)), static_cast<int>(first_task.size()) - 1});
    first_task.push_back(std::ssize(tasks));
  }
  tasks_ = to_device(exec, "granary::fit::tasks", tasks);
  first_task_ = to_device(exec, "granary::fit::first_task", first_task);
  staged_instructions_ = allocate<decltype(staged_instructions_)>("granary::fit::staged", instructions_.size());
  partial_sums_ = allocate<Vector<double>>("granary::fit::partial_sums", std::ssize(tasks) * terms * partials);
  sums_ = allocate<decltype(sums_)>("granary::fit::sums", std::ssize(sets_) * terms);
}

template <int Capacity>
void DataPass::launch(Table const* tables) {
  if (tasks_.size() == 0) return;
  int const level = scratch_level_for(slots_);
  // Bounds above the real team size limit the registers, so that several teams fit on a multiprocessor.
  BoundedTeams<on_gpu ? (Capacity > 6 ? 384 : 512) : 1> policy(exec_, static_cast<int>(tasks_.size()), threads);
  policy.set_scratch_size(level, Kokkos::PerTeam(slot_bytes(slots_)));
  Kokkos::parallel_for("granary::fit::pass", as_kernel_argument(policy),
                       PassKernel<Capacity>{instructions_.data(), static_cast<int>(length_), outputs_.data(),
                                            derivatives_, slots_, level, tasks_.data(), partial_sums_.data(), tables,
                                            model_.statistic == Statistic::poisson, model_.skips_nonpositive});
}

void DataPass::start(Table const* tables) {
  Kokkos::deep_copy(exec_, instructions_, staged_instructions_);
  switch (capacity_) {
    case 4: launch<4>(tables); break;
    case 6: launch<6>(tables); break;
    case 8: launch<8>(tables); break;
    default: launch<0>(tables);
  }
  auto const terms = static_cast<int>(sum_count(derivatives_));
  PartialSums const partial{.values = partial_sums_.data(),
                            .row_stride = Index{terms} * partials,
                            .rows = static_cast<Index>(tasks_.size()),
                            .terms = terms,
                            .width = partials,
                            .first_rows = first_task_.data(),
                            .sets = static_cast<int>(sets_.size())};
  add_partial_sums("granary::fit::add_partials", exec_, partial, smaller(on_gpu ? 256 : 1, limits().team_size),
                   sums_.data());
}

}  // namespace granary::fit::detail
