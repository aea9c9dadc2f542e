#include "core/fit/detail/data_pass.hpp"

#include "core/fit/detail/pass/narrow_kernel.hpp"
#include "core/fit/detail/pass/wide_kernel.hpp"
#include "core/runtime/device/partial_sums.hpp"

namespace granary::fit::detail {
namespace {

// The batches are those that were fastest on an H100.
using KernelForFour = NarrowKernel<4, batch>;
using KernelForSix = NarrowKernel<6, on_gpu ? 6 : batch>;
using KernelForEight = NarrowKernel<8, batch>;
/// Two bins for each of a GPU's threads, and 42 slots then fill a team's fast scratch. More slots get one.
using FastWideKernel = WideKernel<on_gpu ? 2 : batch, true>;
using LargeWideKernel = WideKernel<on_gpu ? 1 : batch, !on_gpu>;

template <class Kernel>
Index wide_bytes(int slots) {
  return scratch_bytes<double>(Index{slots} * Kernel::TeamSlots::size);
}

/// Those of the lower triangle, by rows.
std::vector<Tile> tiles_for(int derivatives) {
  std::vector<Tile> tiles;
  for (int row = 0; row <= derivatives; row += tile_edge)
    for (int column = 0; column <= row; column += tile_edge) tiles.push_back({row, column});
  return tiles;
}

/// A bound above the real team size limits the registers, so that several teams fit on a multiprocessor.
template <unsigned ThreadsAtOnce, class Kernel>
void launch_pass(Exec const& exec, Index teams, int scratch_level, Index scratch, Kernel const& kernel) {
  BoundedTeams<on_gpu ? ThreadsAtOnce : 1> policy(exec, static_cast<int>(teams), threads);
  policy.set_scratch_size(scratch_level, Kokkos::PerTeam(scratch));
  Kokkos::parallel_for("granary::fit::pass", as_kernel_argument(policy), kernel);
}

template <unsigned ThreadsAtOnce, class Kernel>
void launch_narrow_kernel(Exec const& exec, Index teams, PassInputs inputs) {
  inputs.slot_count = Kernel::slots_for(inputs.slot_count, inputs.derivatives);
  launch_pass<ThreadsAtOnce>(exec, teams, fast_scratch, Kernel::bytes_for(inputs.slot_count, inputs.derivatives),
                             Kernel{inputs});
}

}  // namespace

std::vector<LaunchShape> shapes() {
  return on_gpu ? std::vector<LaunchShape>{{8}, {6}, {5}, {12}, {16}, {32}} : std::vector<LaunchShape>{{4}};
}

DataPass::DataPass(Exec const& exec, Program const& program, std::vector<Data> sets, Model model, LaunchShape shape)
    : exec_(exec),
      sets_(std::move(sets)),
      model_(std::move(model)),
      derivatives_(program.columns()),
      slots_(program.slots()),
      length_(program.length()),
      entries_(program.entries()),
      is_narrow_(KernelForEight::can_take(slots_, derivatives_)),
      instructions_(allocate<Vector<Instruction>>("granary::fit::instructions", sets_.size() * entries_ + 1)),
      outputs_(to_device(exec, "granary::fit::outputs", program.outputs())) {
  if (!is_narrow_) tiles_ = to_device(exec, "granary::fit::tiles", tiles_for(derivatives_));
  Index const terms = sum_count(derivatives_);
  Index const room = is_narrow_ ? 0 : TileWork::room(static_cast<Index>(tiles_.size()));
  // Fewer teams where their sums would take more than 256 MB.
  plan_tasks(smaller(Index{limits().units} * shape.teams_per_unit, divide_up(Index{1} << 25, terms + room)));
  std::vector<VariableValues> variables;
  for (auto const& set : sets_)
    for (auto const& name : model_.form.variables) variables.push_back({set.variables.at(name).data()});
  variables_ = to_device(exec, "granary::fit::variables", variables);
  partial_sums_ = zeros<double>(exec, "granary::fit::partial_sums", static_cast<Index>(tasks_.size()) * terms);
  team_sums_ = allocate<Vector<double>>("granary::fit::team_sums", static_cast<Index>(tasks_.size()) * room);
  std::size_t const staged_bytes = round_up(instructions_.size() * sizeof(Instruction), scratch_alignment);
  pinned_ = pinned_block(staged_bytes + sets_.size() * terms * sizeof(double));
  staged_instructions_ =
      decltype(staged_instructions_)(reinterpret_cast<Instruction*>(pinned_.data()), instructions_.size());
  sums_ = decltype(sums_)(reinterpret_cast<double*>(pinned_.data() + staged_bytes), sets_.size() * terms);
}

void DataPass::plan_tasks(Index teams) {
  Index bins = 0;
  for (auto const& set : sets_) bins += static_cast<Index>(set.x.size());
  Index at_once = is_narrow_ ? KernelForEight::TeamSlots::size : FastWideKernel::TeamSlots::size;
  if (derivatives_ > 4 && KernelForSix::can_take(slots_, derivatives_)) at_once = KernelForSix::TeamSlots::size;
  std::vector<Task> tasks;
  std::vector<Index> first_task{0};
  for (auto const& set : sets_) {
    auto const count = static_cast<Index>(set.x.size());
    Index const parts = larger<Index>(1, teams * count / larger<Index>(bins, 1));
    Index const length = smaller<Index>(round_up(divide_up(count, parts), at_once), 1 << 30);
    for (Index first = 0; first < count; first += length)
      tasks.push_back({set.x.data() + first, set.y.data() + first,
                       set.sigma.size() > 0 ? set.sigma.data() + first : nullptr, first,
                       static_cast<int>(smaller(length, count - first)), static_cast<int>(first_task.size()) - 1});
    first_task.push_back(std::ssize(tasks));
  }
  tasks_ = to_device(exec_, "granary::fit::tasks", tasks);
  first_task_ = to_device(exec_, "granary::fit::first_task", first_task);
}

void DataPass::launch_narrow(PassInputs const& inputs) const {
  auto const teams = static_cast<Index>(tasks_.size());
  if (KernelForFour::can_take(slots_, derivatives_))
    return launch_narrow_kernel<512, KernelForFour>(exec_, teams, inputs);
  if (KernelForSix::can_take(slots_, derivatives_))
    return launch_narrow_kernel<384, KernelForSix>(exec_, teams, inputs);
  launch_narrow_kernel<384, KernelForEight>(exec_, teams, inputs);
}

void DataPass::launch_wide(PassInputs inputs, Wanted wanted) const {
  inputs.slot_count = slots_ + 1;
  auto const all = static_cast<int>(tiles_.size());
  int const count = wanted == Wanted::gradient ? derivatives_ / tile_edge + 1 : all;
  TileWork const work(tiles_.data() + (all - count), count);
  auto const teams = static_cast<Index>(tasks_.size());
  if (Index const bytes = wide_bytes<FastWideKernel>(inputs.slot_count); bytes <= limits().scratch || !on_gpu)
    return launch_pass<512>(exec_, teams, fast_scratch, bytes,
                            FastWideKernel{inputs, work, team_sums_.data(), TileWork::room(all), fast_scratch});
  Index const bytes = wide_bytes<LargeWideKernel>(inputs.slot_count);
  int const level = bytes <= limits().scratch ? fast_scratch : 1;
  launch_pass<512>(exec_, teams, level, bytes,
                   LargeWideKernel{inputs, work, team_sums_.data(), TileWork::room(all), level});
}

void DataPass::start(Table const* tables, Wanted wanted) {
  Kokkos::deep_copy(exec_, instructions_, staged_instructions_);
  PassInputs const inputs{.lists = instructions_.data(),
                          .entries = static_cast<int>(entries_),
                          .length = static_cast<int>(length_),
                          .outputs = outputs_.data(),
                          .derivatives = derivatives_,
                          .slot_count = slots_,
                          .tasks = tasks_.data(),
                          .variables = variables_.data(),
                          .variable_count = static_cast<int>(model_.form.variables.size()),
                          .tables = tables,
                          .is_poisson = model_.statistic == Statistic::poisson,
                          .skips_nonpositive = model_.skips_nonpositive,
                          .partial_sums = partial_sums_.data()};
  if (tasks_.size() > 0) is_narrow_ ? launch_narrow(inputs) : launch_wide(inputs, wanted);
  auto const terms = static_cast<int>(sum_count(derivatives_));
  PartialSums const partial{.values = partial_sums_.data(),
                            .row_stride = terms,
                            .rows = static_cast<Index>(tasks_.size()),
                            .terms = terms,
                            .width = 1,
                            .first_rows = first_task_.data(),
                            .sets = static_cast<int>(sets_.size())};
  add_partial_sums("granary::fit::add_partials", exec_, partial, smaller(on_gpu ? 128 : 1, limits().team_size),
                   sums_.data());
}

}  // namespace granary::fit::detail
