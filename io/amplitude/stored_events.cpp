#include "io/amplitude/stored_events.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <granary/error.hpp>

#include "io/hdf5/raw.hpp"
#include "io/results/input_file.hpp"

namespace granary::io::amptools {
namespace {

/// So many are on the host at a time, where HDF5 reads them.
constexpr Index slab_events = 1 << 17;
constexpr Index most_stored_particles = 64;

hdf5::Node opened(StoredEvents::Dataset const& dataset) {
  return open_input(dataset.path)[dataset.name];
}

std::vector<double> read_four_vectors(StoredEvents const& stored, Index first, Index count) {
  return opened(stored.p4).read(hdf5::Slab{{first, 0, 0}, {count, stored.particles, 4}});
}

std::vector<double> read_weights(StoredEvents const& stored, Index first, Index count) {
  return stored.weight ? opened(*stored.weight).read(hdf5::Slab{{first}, {count}}) : std::vector<double>();
}

/// HDF5 then reads the same numbers, and says what is wrong with them.
struct RawReadFailed {};

class RawNumbers {
 public:
  explicit RawNumbers(hdf5::RawPlace const& place)
      : place_(place), file_(open(place.path.c_str(), O_RDONLY | O_CLOEXEC)) {}
  RawNumbers(RawNumbers const&) = delete;
  RawNumbers& operator=(RawNumbers const&) = delete;
  ~RawNumbers() {
    if (file_ >= 0) close(file_);
  }

  /// Several threads may call it at once. Throws RawReadFailed, also on a number that is not finite.
  void read(Index first, Index count, double* to) const {
    constexpr Index at_once = 1 << 15;  // these stay in the cache until they are checked
    std::vector<float> singles(place_.number_bytes == sizeof(float) ? at_once : 0);
    for (Index done = 0; done < count; done += at_once) {
      Index const size = std::min(at_once, count - done);
      void* const target = singles.empty() ? static_cast<void*>(to + done) : singles.data();
      Index const bytes = size * place_.number_bytes;
      if (pread(file_, target, bytes, place_.offset + (first + done) * place_.number_bytes) != bytes)
        throw RawReadFailed();
      if (!singles.empty()) std::copy_n(singles.data(), size, to + done);
      // Only an exponent with all bits set carries into the sign. Unlike a loop of isfinite, this one is vectorised.
      std::uint64_t carries = 0;
      for (Index k = done; k < done + size; ++k)
        carries |= (std::bit_cast<std::uint64_t>(to[k]) & 0x7ffULL << 52) + (1ULL << 52);
      if (carries >> 63 != 0) throw RawReadFailed();
    }
  }

 private:
  hdf5::RawPlace place_;
  int file_;
};

/// Returns whether it could.
bool fill_directly(StoredEvents const& stored, runtime::Share share, amplitude::EventBuffer const& buffer) {
  auto const p4_place = hdf5::raw_place(opened(stored.p4));
  auto const weight_place = stored.weight ? hdf5::raw_place(opened(*stored.weight)) : std::nullopt;
  if (!p4_place || stored.particles != stored.stored_particles || (stored.weight && !weight_place)) return false;
  RawNumbers const p4(*p4_place);
  std::optional<RawNumbers> weight;
  if (weight_place) weight.emplace(*weight_place);
  Index const width = 4 * Index{stored.particles};
  try {
    buffer.stream(share.count, [&](Index first, Index count, double* four_vectors, double* weights) {
      p4.read((share.first + first) * width, count * width, four_vectors);
      if (weight) weight->read(share.first + first, count, weights);
    });
  } catch (RawReadFailed const&) {
    return false;
  }
  return true;
}

void fill_with_chosen(StoredEvents const& stored, std::span<Index const> chosen, amplitude::EventBuffer const& buffer) {
  Index const width = 4 * Index{stored.particles};
  for (auto next = chosen.begin(); next != chosen.end();) {
    Index const first = *next;
    Index const count = std::min(slab_events, chosen.back() + 1 - first);
    auto const all_vectors = read_four_vectors(stored, first, count);
    auto const all_weights = read_weights(stored, first, count);
    std::vector<double> four_vectors;
    std::vector<double> weights;
    Index const done = next - chosen.begin();
    for (; next != chosen.end() && *next < first + count; ++next) {
      auto const event = all_vectors.begin() + (*next - first) * width;
      four_vectors.insert(four_vectors.end(), event, event + width);
      if (stored.weight) weights.push_back(all_weights[*next - first]);
    }
    buffer.write(done, four_vectors, weights);
  }
}

}  // namespace

StoredEvents::StoredEvents(Dataset four_vectors) : p4(std::move(four_vectors)) {
  auto const dataset = opened(p4);
  auto const shape = dataset.shape();
  if (shape.size() != 3 || shape[2] != 4 || shape[1] > most_stored_particles)
    dataset.fail(fmt::format("has shape {}, but (events, particles, 4) is wanted", hdf5::shape_text(shape)));
  events = shape[0];
  particles = stored_particles = static_cast<int>(shape[1]);
}

void StoredEvents::weigh_by(Dataset weights) {
  opened(weights).require_shape({events}, "a weight for each event");
  weight = std::move(weights);
}

std::vector<Index> StoredEvents::those_that(std::function<bool(double const*)> const& test) const {
  std::vector<Index> passed;
  for (Index first = 0; first < events; first += slab_events) {
    Index const count = std::min(slab_events, events - first);
    auto const four_vectors = read_four_vectors(*this, first, count);
    for (Index e = 0; e < count; ++e)
      if (test(four_vectors.data() + e * 4 * particles)) passed.push_back(first + e);
  }
  return passed;
}

std::vector<FileStretch> StoredEvents::stretches() const {
  auto const place = hdf5::raw_place(opened(p4));
  if (!place) return {};
  return {{place->path, place->offset, events * 4 * stored_particles * place->number_bytes}};
}

amplitude::Source StoredEvents::source() const {
  auto const fill = [stored = *this](runtime::Share share, amplitude::EventBuffer const& buffer) {
    if (fill_directly(stored, share, buffer)) return;
    for (Index done = 0; done < share.count; done += slab_events) {
      Index const count = std::min(slab_events, share.count - done);
      auto const four_vectors = read_four_vectors(stored, share.first + done, count);
      buffer.write(done, four_vectors, read_weights(stored, share.first + done, count));
    }
  };
  return {events, particles, weight.has_value(), fill};
}

amplitude::Source StoredEvents::source(std::vector<Index> chosen) const {
  Index const count = std::ssize(chosen);
  return {count, particles, weight.has_value(),
          [stored = *this, chosen = std::move(chosen)](runtime::Share share, amplitude::EventBuffer const& buffer) {
            fill_with_chosen(stored, std::span(chosen).subspan(share.first, share.count), buffer);
          }};
}

}  // namespace granary::io::amptools
