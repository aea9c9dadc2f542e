#include "core/jacobi/host/driver.hpp"

#include "core/jacobi/detail/verify.hpp"
#include "core/runtime/device/timing.hpp"
#include "core/runtime/host/history.hpp"

namespace granary::jacobi {
namespace {

using namespace runtime;
using detail::LaunchShape;

/// Copies blocks between the host and a padded field, by slabs, so that the device needs little room for it.
class Transfer {
 public:
  Transfer(Exec const& exec, halo::Box const& block)
      : exec_(exec),
        block_(block),
        planes_(slab_planes(block)),
        buffer_(allocate<Vector<double>>("granary::jacobi::transfer", planes_ * plane())) {}

  static Index slab_planes(halo::Box const& block) { return divide_up(block.extent(2), 16); }

  template <class T>
  void load(std::span<double const> values, T* field, halo::Layout const& layout) const {
    for_slabs([&](halo::Box const& slab, Index first) {
      upload(exec_, values.subspan(first, slab.cells()), buffer_.data());
      halo::copy_cells("granary::jacobi::load", exec_, slab, buffer_.data(), halo::packed(slab), field, layout);
    });
  }

  template <class T>
  std::vector<double> store(T const* field, halo::Layout const& layout) const {
    std::vector<double> values(block_.cells());
    for_slabs([&](halo::Box const& slab, Index first) {
      halo::copy_cells("granary::jacobi::store", exec_, slab, field, layout, buffer_.data(), halo::packed(slab));
      download(exec_, buffer_.data(), std::span(values).subspan(first, slab.cells()));
    });
    return values;
  }

 private:
  [[nodiscard]] Index plane() const { return block_.extent(0) * block_.extent(1); }

  template <class Visit>
  void for_slabs(Visit const& visit) const {
    for (halo::Box slab = block_; slab.lo[2] < block_.hi[2]; slab.lo[2] += planes_) {
      slab.hi[2] = smaller(slab.lo[2] + planes_, block_.hi[2]);
      visit(slab, (slab.lo[2] - block_.lo[2]) * plane());
    }
  }

  Exec exec_;
  halo::Box block_;
  Index planes_;
  Vector<double> buffer_;
};

template <class T>
class Driver {
 public:
  Driver(Context const& context, Domain const& domain, std::optional<Input> const& input, Settings const& settings)
      : context_(context),
        domain_(domain),
        input_(input),
        settings_(settings),
        relaxation_(exec_, context.ranks, domain, input && input->f, context.direct_mpi),
        transfer_(exec_, relaxation_.block()),
        known_(exec_, domain, settings.tolerance ? 1000 : settings.iterations) {}

  Run run() {
    Region const region("granary::jacobi");
    LaunchShape const shape = tuned_shape();
    Run result;
    result.rates.push_back(measure("jacobi.updates", shape, {settings_.iterations, settings_.tolerance}, &result));
    if (!input_ && settings_.wants_unfused)
      result.rates.push_back(
          measure("jacobi.unfused", LaunchShape(), {smaller<Index>(result.iterations, 20)}, nullptr));
    return result;
  }

 private:
  void reset() {
    auto const field = relaxation_.field();
    if (input_) {
      transfer_.load(input_->u, field.u, field.layout);
      if (input_->f) transfer_.load(*input_->f, field.f, field.layout);
    } else {
      known_.fill(relaxation_);
    }
    relaxation_.begin();
  }

  LaunchShape tuned_shape() {
    auto const shapes = detail::shapes_for<T>(domain_, context_.ranks);
    auto const block = domain_.decomposition().block(0);
    auto const cells = static_cast<double>(block.cells());
    // Narrow blocks suit other tiles than square ones of the same size.
    std::string const kernel = "jacobi" + std::to_string(domain_.dimensions()) + 'd' +
                               (block.extent(0) < 64 ? "-narrow" : "") + (input_ && input_->f ? "-source" : "") +
                               (context_.ranks.size() > 1 ? "-mpi" : "");
    reset();
    return shapes[context_.choose({kernel, name_of(precision_of<T>), cells}, names_of(shapes), [&](std::size_t which) {
      LaunchShape const& shape = shapes[which];
      Index const sweeps = cells < 1e6 ? 96 : shape.depth * (cells < 3e7 ? 4 : 1);
      return seconds_for(exec_, context_.ranks, [&] { relaxation_.pass_through(shape, sweeps); }) /
             static_cast<double>(sweeps);
    })];
  }

  std::vector<double> field_on_host() {
    std::vector<double> u;
    context_.ranks.together([&] { u = transfer_.store(relaxation_.field().u, relaxation_.field().layout); });
    return u;
  }

  Index solve_in_legs(LaunchShape const& shape, Stop const& stop, Progress const& progress,
                      std::function<Check(Index)> const& check_after) {
    Index done = 0;
    auto const leg = [&](Index sweeps) {
      if (!stop.tolerance) progress(static_cast<double>(done) / static_cast<double>(stop.iterations));
      history_.advance(
          sweeps, [&](Index part) { relaxation_.sweep(shape, part); }, [&] { return relaxation_.residual(); });
      exec_.fence();
      done += sweeps;
    };
    auto const save = [&](Index sweeps) {
      if (!check_after(sweeps).passed()) throw Untrusted(sweeps);
      settings_.checkpoint(field_on_host(), sweeps);
    };
    return relaxation_.solve(shape, stop, progress, [&](Index sweeps) { context_.pacer->advance(sweeps, leg, save); })
        .iterations;
  }

  /// Solves, verifies and times. The answer goes to `answer`, if there is one.
  Measurement measure(char const* name, LaunchShape const& shape, Stop const& stop, Run* answer) {
    auto const extents = domain_.extents_of(domain_.decomposition().whole());
    auto rate = begin_measurement(name, "GLUP/s", size_text(extents), precision_of<T>);
    rate.shape = shape.name();
    auto const progress = context_.progress_of(name);
    std::optional<detail::Checksum<T>> checksum;
    Index sweeps = stop.iterations;
    Check check;

    auto const restart = [&] {
      reset();
      if (input_ && !checksum) checksum.emplace(exec_, context_.ranks, domain_, relaxation_);
    };
    auto const advance = [&](Index steps) { relaxation_.sweep(shape, steps, progress); };
    auto const check_after = [&](Index done) {
      return input_ ? worse(checksum->check(relaxation_, done),
                            detail::check_last_sweep(exec_, context_.ranks, domain_.dimensions(), relaxation_))
                    : known_.check(context_.ranks, relaxation_, done);
    };
    auto const solve = [&] {
      if (answer != nullptr && context_.pacer != nullptr) {
        sweeps = solve_in_legs(shape, stop, progress, check_after);
      } else if (stop.tolerance) {
        sweeps = relaxation_.solve(shape, stop, progress).iterations;
      } else {
        advance(sweeps);
      }
      return sweeps;
    };
    auto const keep = [&] {
      check = check_after(sweeps);
      if (answer == nullptr) return;
      answer->iterations = sweeps;
      answer->residual = relaxation_.residual();
      history_.note(answer->residual);
      if (context_.pacer != nullptr) answer->history = history_.rows();
      if (settings_.wants_field) answer->u = field_on_host();
    };
    auto samples = sample_steps(exec_, context_, restart, solve, keep, advance);

    // Counted as one sweep per pass would do it: a read and a write of each point, and a read of f.
    double const updates = static_cast<double>(domain_.interior().cells()) * static_cast<double>(samples.steps);
    int const source = input_ && input_->f ? 1 : 0;
    finish_measurement(
        rate, std::move(samples.seconds),
        {updates / 1e9, updates * (2 + source) * sizeof(T), updates * (2 * domain_.dimensions() + source)}, check);
    Index const passes = divide_up(samples.steps - 1, shape.depth) + 1;  // the last sweep has its own
    rate.cost.real_bytes = rate.bytes * static_cast<double>(passes) / static_cast<double>(samples.steps);
    rate.cost.real_flops = rate.flops;
    return rate;
  }

  Exec exec_;
  Context const& context_;
  Domain const& domain_;
  std::optional<Input> const& input_;
  Settings const& settings_;
  detail::Relaxation<T> relaxation_;
  Transfer transfer_;
  detail::KnownSolution<T> known_;
  // Computing the residual costs as much as a dozen fused sweeps.
  History history_{[](Index sweeps) { return sweeps < 64 ? larger<Index>(1, 3 * sweeps) : sweeps / 4; }};
};

template <class T>
Run relax_in(Context const& context, Domain const& domain, std::optional<Input> const& input,
             Settings const& settings) {
  std::optional<Driver<T>> driver;
  context.ranks.together([&] {
    if (input) require_representable(input->u, settings.precision, "/u");
    if (input && input->f) require_representable(*input->f, settings.precision, "/f");
    driver.emplace(context, domain, input, settings);
  });
  return driver->run();
}

}  // namespace

void require_memory(Context const& context, Domain const& domain, Precision precision, bool has_source,
                    int host_fields) {
  auto const& decomposition = domain.decomposition();
  auto const block = decomposition.block(context.ranks.rank());
  auto const padded = decomposition.padded(context.ranks.rank(), detail::halo_depth(domain));
  auto const cells = [](halo::Box const& box, Index padding) {
    return (static_cast<double>(box.extent(0)) + static_cast<double>(box.extent(0) < 4 * padding ? 0 : padding)) *
           static_cast<double>(box.extent(1)) * static_cast<double>(box.extent(2));
  };
  double const halo_buffers = 2 * (cells(padded, 0) - cells(block, 0)) * bytes_of(precision);
  double const fields = cells(padded, halo::row_alignment) * (has_source ? 3 : 2) * bytes_of(precision);
  double const transfer =
      cells(block, 0) * sizeof(double) / static_cast<double>(std::clamp<Index>(block.extent(2), 1, 8));
  context.budget.require("jacobi on a " + size_text(domain.extents_of(decomposition.whole())) + " grid",
                         {.device = fields + halo_buffers + transfer,
                          .host = halo_buffers + cells(block, 0) * host_fields * sizeof(double)});
}

Run relax(Context const& context, Domain const& domain, std::optional<Input> const& input, Settings const& settings) {
  if (!input)
    context.warn_if_cached("jacobi",
                           static_cast<double>(domain.decomposition().block(0).cells()) * bytes_of(settings.precision));
  return settings.precision == Precision::f32 ? relax_in<float>(context, domain, input, settings)
                                              : relax_in<double>(context, domain, input, settings);
}

}  // namespace granary::jacobi
