#include <fmt/format.h>

#include "apps/commands.hpp"
#include "apps/job/kernel.hpp"
#include "core/fft/host/driver.hpp"
#include "core/runtime/host/device_info.hpp"
#include "io/results/results.hpp"

namespace granary::app {
namespace {

using runtime::Precision;

io::hdf5::Slab planes_of(runtime::Ranks const& ranks, int rank, std::array<Index, 3> const& extents) {
  auto const share = ranks.share(extents[2], rank);
  return {{share.count > 0 ? share.first : 0, 0, 0}, {share.count, extents[1], extents[0]}};
}

std::string why_no_transforms() {
  return runtime::fft_library().name.empty() ? "this granary was built without an FFT library" : "";
}

class Fft : public Kernel {
 public:
  Fft()
      : Kernel({.divides_among_ranks = true,
                .sweep_sizes = doubling_sizes(8, 512, true),
                .unavailable = why_no_transforms()}) {}

  [[nodiscard]] About about() const override {
    return {"fft",
            "Fourier-transform a 3-D complex field, divided among the ranks",
            {"granary fft --grid 30 20 17 -o spectrum.h5", "granary fft -i spectrum.h5 --inverse -o field.h5"}};
  }

 protected:
  Flags own_flags() override {
    Flag grid = extents_flag("--grid", "NX NY NZ", "Points of a generated field (default: 256 256 256)", grid_, 1);
    grid.least_words = 3;
    return {input_flag("HDF5 with /data (NZ, NY, NX), complex or real, or an earlier output"), grid,
            switch_flag("--inverse", "The inverse transform, which divides by the number of points", inverse_),
            precision_flag("Default: f64", precision_)};
  }

  void prepare(runtime::Ranks const& /*ranks*/) override {
    if (input_ && !grid_.empty()) throw InputError("give either -i or --grid");
    if (!traits().unavailable.empty()) throw ResourceError(traits().unavailable + "; install FFTW and build it again");
  }

  Outcome solve(Job const& job) override {
    auto const ranks = job.context.ranks;
    fft::Settings settings{{}, inverse_, precision_.value_or(Precision::f64), job.output.has_value()};
    std::vector<double> input;
    ranks.together([&] {
      auto const data = io::open_input(*input_)["data"];
      auto const shape = data.shape(true);
      if (shape.size() != 3 || *std::min_element(shape.begin(), shape.end()) < 1)
        data.fail(fmt::format("has shape {}, but (NZ, NY, NX) is wanted; an axis may have one point",
                              io::hdf5::shape_text(shape)));
      std::copy(shape.rbegin(), shape.rend(), settings.extents.begin());
      fft::require_memory(job.context, settings, 2);
      input = data.read_complex(planes_of(ranks, ranks.rank(), settings.extents));
    });
    return transform(job, std::move(input), settings);
  }

  Outcome benchmark(Job const& job, Benchmark const& problem) override {
    Index const extent = problem.by_size(64, 256, 512);
    std::array<Index, 3> extents{extent, extent, extent};
    std::copy(grid_.begin(), grid_.end(), extents.begin());
    return transform_generated(job, extents, problem.precision.value_or(Precision::f64));
  }

  Outcome sweep_point(Job const& job, SweepPoint const& point) override {
    auto const precision = point.precision.value_or(Precision::f64);
    Outcome result = transform_generated(job, {point.size, point.size, point.size}, precision);
    double const points = std::pow(point.size, 3);
    double const field = 2 * points * bytes_of(precision);
    describe_job(result.rates.front(), {"one transform", "points", 5 * points * std::log2(points) / 1e9, field, field});
    return result;
  }

 private:
  [[nodiscard]] Outcome transform_generated(Job const& job, std::array<Index, 3> const& extents,
                                            Precision precision) const {
    fft::Settings const settings{extents, inverse_, precision, job.output.has_value()};
    job.context.ranks.together([&] { fft::require_memory(job.context, settings, job.output ? 2 : 0); });
    return transform(job, std::nullopt, settings);
  }

  [[nodiscard]] Outcome transform(Job const& job, std::optional<std::vector<double>> input,
                                  fft::Settings const& settings) const {
    auto const ranks = job.context.ranks;
    auto const run = std::make_shared<fft::Run>(
        about_input([&] { return fft::transform(job.context, std::move(input), settings); }));

    Outcome result{{run->rate},
                   {{"direction", inverse_ ? "inverse" : "forward"}, {"library", runtime::fft_library().name}}};
    // The function also keeps the run, and so the values, alive.
    auto const slab_of = [ranks, run, extents = settings.extents](int rank) { return planes_of(ranks, rank, extents); };
    result.fields.push_back(
        {"data",
         {settings.extents.rbegin(), settings.extents.rend()},
         settings.precision == Precision::f32 ? io::hdf5::Element::complex_f32 : io::hdf5::Element::complex_f64,
         slab_of,
         run->data});
    return result;
  }

  std::vector<Index> grid_;
  bool inverse_ = false;
};

}  // namespace

std::unique_ptr<Kernel> fft_command() {
  return std::make_unique<Fft>();
}

}  // namespace granary::app
