#include <fmt/format.h>

#include "apps/commands.hpp"
#include "core/fft/detail/driver.hpp"
#include "core/runtime/detail/local_fft.hpp"
#include "io/detail/results.hpp"

namespace granary::app {
namespace {

using runtime::Precision;

io::hdf5::Slab planes_of(runtime::Ranks const& ranks, int rank, std::array<Index, 3> const& extents) {
  auto const share = ranks.share(extents[2], rank);
  return {{share.count > 0 ? share.first : 0, 0, 0}, {share.count, extents[1], extents[0]}};
}

class Fft : public Kernel {
 public:
  [[nodiscard]] About about() const override {
    return {"fft",
            "Fourier-transform a 3-D complex field, divided among the ranks",
            {"granary fft --grid 30 20 17 -o spectrum.h5", "granary fft -i spectrum.h5 --inverse -o field.h5"}};
  }

  [[nodiscard]] std::string unavailable() const override {
    return runtime::fft_library().name.empty() ? "this granary was built without an FFT library" : "";
  }

  [[nodiscard]] std::vector<Index> sweep_sizes() const override { return geometric(8, 512, true); }

 protected:
  Flags own_flags() override {
    Flag grid = extents_flag("--grid", "NX NY NZ", "Points of a generated field (default: 256 256 256)", grid_, 1);
    grid.least_words = 3;
    return {input_flag("HDF5 with /data (NZ, NY, NX), complex or real, or an earlier output"), grid,
            switch_flag("--inverse", "The inverse transform, which divides by the number of points", inverse_),
            precision_flag("Default: f64", precision)};
  }

  void validate() const override {
    if (input_ && !grid_.empty()) throw InputError("give either -i or --grid");
    if (!unavailable().empty()) throw ResourceError(unavailable() + "; install FFTW and build it again");
  }

  [[nodiscard]] bool divides_among_ranks() const override { return true; }

  Outcome compute(Job const& job) override {
    auto const ranks = job.context.ranks;
    Index const side = swept_size.value_or(by_size(64, 256, 512));
    fft::Settings settings{{side, side, side}, inverse_, precision.value_or(Precision::f64), job.output.has_value()};
    std::copy(grid_.begin(), grid_.end(), settings.extents.begin());
    std::optional<std::vector<double>> input;
    ranks.together([&] {
      if (!input_) return fft::require_memory(job.context, settings, job.output ? 2 : 0);
      auto const data = io::open_input(*input_)["data"];
      auto const shape = data.shape(true);
      if (shape.size() != 3 || *std::min_element(shape.begin(), shape.end()) < 1)
        data.fail(fmt::format("has shape {}, but (NZ, NY, NX) is wanted; an axis may have one point",
                              io::hdf5::shape_text(shape)));
      std::copy(shape.rbegin(), shape.rend(), settings.extents.begin());
      fft::require_memory(job.context, settings, 2);
      input = data.read_complex(planes_of(ranks, ranks.rank(), settings.extents));
    });
    auto const run = std::make_shared<fft::Run>(
        about_input([&] { return fft::transform(job.context, std::move(input), settings); }));

    Outcome result{{run->rate},
                   {{"direction", inverse_ ? "inverse" : "forward"}, {"library", runtime::fft_library().name}}};
    if (swept_size) {
      double const points = std::pow(side, 3), field = 2 * points * bytes_of(settings.precision);
      describe_job(result.rates.front(), "one transform", "points", 5 * points * std::log2(points) / 1e9, field, field);
    }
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

 private:
  std::vector<Index> grid_;
  bool inverse_ = false;
};

}  // namespace

std::unique_ptr<Kernel> fft_command() {
  return std::make_unique<Fft>();
}

}  // namespace granary::app
