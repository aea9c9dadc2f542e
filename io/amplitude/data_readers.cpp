#include "io/amplitude/data_readers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <granary/error.hpp>

#include "core/amplitude/host/model.hpp"
#include "core/amplitude/host/resampling.hpp"
#include "io/results/input_file.hpp"
#include "io/text/text.hpp"

namespace granary::io::amptools {
namespace {

/// As in halld_sim, particles 1 and 6 are the recoil, and 2 to 5 the meson system.
std::array<double, 3> transfer_energy_and_mass(double const* p4, int particles) {
  constexpr double target_mass = 0.938272;
  std::array<double, 4> transfer{-target_mass};
  std::array<double, 4> mesons{};
  for (int particle = 1; particle < particles; ++particle)
    for (int k = 0; k < 4; ++k) (particle == 1 || particle == 6 ? transfer : mesons)[k] += p4[4 * particle + k];
  auto const square = [](auto const& p) { return p[0] * p[0] - (p[1] * p[1] + p[2] * p[2] + p[3] * p[3]); };
  return {std::abs(square(transfer)), p4[0], std::copysign(std::sqrt(std::abs(square(mesons))), square(mesons))};
}

}  // namespace

std::vector<std::string> const& reader_names() {
  // In the order of the kinds.
  static std::vector<std::string> const names{"HDF5DataReader",    "ROOTDataReader",   "ROOTDataReaderBootstrap",
                                              "ROOTDataReaderTEM", "FSRootDataReader", "DalitzDataReader"};
  return names;
}

DataReader::DataReader(Line const& line)
    : line_(line),
      kind_(static_cast<Kind>(std::find(reader_names().begin(), reader_names().end(), line.words[1]) -
                              reader_names().begin())) {
  switch (kind_) {
    case Kind::hdf5:
    case Kind::root: take_tree(3); break;
    case Kind::bootstrap: {
      take_tree(4);
      Index const seed = parse_integer(line.words[3]).value_or(0);
      if (seed < 1 || seed > std::numeric_limits<int>::max()) line.refuse(3, "a seed from 1 to 2147483647");
      seed_ = static_cast<std::uint32_t>(seed);
      break;
    }
    case Kind::tem:
      take_tree(9);
      for (std::size_t word = 3; word < 9; ++word) cuts_.push_back(line.number(word));
      break;
    case Kind::fs_root: read_fs_root_arguments(); break;
    case Kind::dalitz:
      line.require_words(3, 3);
      four_vectors_ = "nt/final_p4";
      weights_ = "nt/branches/weight";
      particles_ = 3;
      break;
  }
  files_.insert(files_.begin(), line.words[2]);
}

void DataReader::take_tree(std::size_t word) {
  line_.require_words(static_cast<Index>(word), static_cast<Index>(word) + 1);
  if (line_.words.size() == word || (reads_root() && line_.words[word] == "kin")) return;
  four_vectors_ = line_.words[word] + "/p4";
  weights_ = line_.words[word] + "/weight";
}

// FILE TREE N, and then PREFIX [BRANCH] or FRIEND_FILE FRIEND_TREE BRANCH [PREFIX].
void DataReader::read_fs_root_arguments() {
  line_.require_words(5, 9);
  auto const& words = line_.words;
  Index const count = parse_integer(words[4]).value_or(0);
  if (count < 1 || count >= amplitude::most_particles)
    line_.refuse(4, fmt::format("the number of final particles, from 1 to {},", amplitude::most_particles - 1));
  particles_ = 1 + static_cast<int>(count);
  bool const has_friend = words.size() >= 8;
  std::size_t const prefix = has_friend ? 8 : 5;
  four_vectors_ = fmt::format("{}/{}flat_p4", words[3], prefix < words.size() ? words[prefix] : "");
  needs_weights_ = words.size() >= 7;
  weights_ =
      fmt::format("{}/branches/{}", words[has_friend ? 6 : 3], needs_weights_ ? words[has_friend ? 7 : 6] : "weight");
  if (has_friend) files_.push_back(words[5]);
}

bool DataReader::reads_root() const {
  return kind_ != Kind::hdf5;
}

bool DataReader::has_beam() const {
  return kind_ != Kind::hdf5 && kind_ != Kind::dalitz;
}

StoredEvents DataReader::open(std::vector<std::string> const& paths) const {
  if (kind_ >= Kind::fs_root && !open_input(paths.front()).has(four_vectors_))
    throw InputError(
        fmt::format("{} lacks /{}, so {} had no such tree with the branches {}, or an earlier granary converted it",
                    paths.front(), excerpt(four_vectors_), excerpt(files_.front(), 200),
                    kind_ == Kind::dalitz ? "EnP1, PxP1, ..." : "EnPB, PxPB, ..., EnP1, ..."));
  StoredEvents stored({paths.front(), four_vectors_});
  stored.particles = std::min(stored.particles, particles_.value_or(stored.particles));
  if (needs_weights_ || open_input(paths.back()).has(weights_)) stored.weigh_by({paths.back(), weights_});
  return stored;
}

std::optional<std::vector<Index>> DataReader::choose(StoredEvents const& stored, bool resamples) const {
  if (kind_ == Kind::tem)
    return stored.those_that([&](double const* p4) {
      auto const values = transfer_energy_and_mass(p4, stored.particles);
      return std::ranges::all_of(std::array{0, 1, 2},
                                 [&](int k) { return cuts_[2 * k] <= values[k] && values[k] < cuts_[2 * k + 1]; });
    });
  if (kind_ != Kind::bootstrap || !resamples) return std::nullopt;
  if (stored.events > std::numeric_limits<std::uint32_t>::max())
    throw InputError("a bootstrap draws from fewer than 2^32 events");
  auto const counts = amplitude::bootstrap_counts(stored.events, seed_, {0, stored.events});
  std::vector<Index> drawn;
  for (Index e = 0; e < stored.events; ++e) drawn.insert(drawn.end(), static_cast<std::size_t>(counts[e]), e);
  return drawn;
}

std::string DataReader::key(bool resamples) const {
  return fmt::format("{} {} {} {} {}", four_vectors_, weights_, particles_.value_or(0), resamples ? seed_ : 0,
                     fmt::join(cuts_, " "));
}

}  // namespace granary::io::amptools
