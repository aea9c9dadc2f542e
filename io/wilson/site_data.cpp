#include "io/wilson/site_data.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zlib.h>

#include <complex>
#include <future>

#include "core/runtime/host/host_threads.hpp"
#include "core/wilson/host/third_row.hpp"
#include "io/text/bytes.hpp"
#include "io/wilson/field_formats.hpp"

namespace granary::io {
namespace {

using wilson::directions;
using wilson::Sites;
using Number = std::complex<double>;

/// Far above the rounding of a file in f32.
constexpr double unitarity_tolerance = 1e-4;

struct Checksums {
  std::uint32_t words = 0;
  RotatedSums scidac{}, milc{};

  void add(Checksums const& other) {
    words += other.words;
    for (int k = 0; k < 2; ++k) {
      scidac[k] ^= other.scidac[k];
      milc[k] ^= other.milc[k];
    }
  }
};

/// The squared distance of a link's rows from being orthonormal.
double unitarity_error(Number const* link) {
  double error = 0;
  for (int row = 0; row < 3; ++row)
    for (int other = 0; other <= row; ++other) {
      Number product = 0;
      for (int k = 0; k < 3; ++k) product += link[3 * row + k] * std::conj(link[3 * other + k]);
      error += std::norm(product - (row == other ? 1.0 : 0.0));
    }
  return error;
}

/// Reads and checks some of a rank's sites, on one thread at a time.
class SiteReader {
 public:
  SiteReader(FieldHeader const& header, std::endian order) : header_(header), order_(order), file_(header.path) {}

  void read(SiteRun const& run, double* numbers) {
    Index const size = header_.site_bytes();
    file_.read_into(raw_, header_.offset + run.global * size, run.count * size);
    for (Index k = 0; k < run.count; ++k) {
      std::string_view const bytes = std::string_view(raw_).substr(k * size, size);
      add_to_sums(bytes, run.global + k);
      for (int matrix = 0; matrix < header_.matrices; ++matrix, numbers += 18) {
        char const* const stored = bytes.data() + matrix * size / header_.matrices;
        header_.real_bytes == 4 ? decode<float>(numbers, stored) : decode<double>(numbers, stored);
        check(reinterpret_cast<Number const*>(numbers), matrix, run.global + k);
      }
    }
  }

  Checksums sums;
  std::string first_fault;

 private:
  void add_to_sums(std::string_view bytes, Index site) {
    if (header_.scidac_sums) add_rotated(sums.scidac, site_crc(bytes), site);
    if (!header_.word_sum && !header_.milc_sums) return;
    Index const words = std::ssize(bytes) / 4;
    for (Index k = 0; k < words; ++k) {
      std::uint32_t word = 0;
      copy_in_order<4>(&word, bytes.data() + 4 * k, order_);
      sums.words += word;
      if (header_.milc_sums) add_rotated(sums.milc, word, site * words + k);
    }
  }

  /// With a third row where the file has two.
  template <class T>
  void decode(double* matrix, char const* stored) const {
    for (int k = 0; k < 6 * header_.rows; ++k) {
      T value = 0;
      copy_in_order<sizeof(T)>(&value, stored + k * sizeof(T), order_);
      matrix[k] = value;
    }
    auto* const entries = reinterpret_cast<Number*>(matrix);
    if (header_.rows == 2)
      for (int column = 0; column < 3; ++column) entries[6 + column] = wilson::third_row(entries, column);
  }

  void check(Number const* matrix, int number, Index site) {
    if (!first_fault.empty()) return;
    if (header_.matrices != directions) {
      if (!std::all_of(matrix, matrix + 9, [](Number z) { return std::isfinite(std::norm(z)); }))
        first_fault = fmt::format("a number at site {} is not finite", site);
    } else if (!(unitarity_error(matrix) <= unitarity_tolerance * unitarity_tolerance)) {
      first_fault = fmt::format("the link along {} at site {} is not unitary", "xyzt"[number], site);
    }
  }

  FieldHeader const& header_;
  std::endian order_;
  BinaryFile file_;
  std::string raw_;
};

/// A rank's checksums, and the first fault that it met.
std::pair<Checksums, std::string> read_own_sites(FieldHeader const& header, std::endian order, Sites const& sites,
                                                 wilson::SiteSink const& sink) {
  Index const reals = Index{18} * header.matrices;
  Index const piece = piece_bytes / (reals * Index{sizeof(double)});
  std::vector<SiteReader> readers;
  for (Index k = 0; k < pieces_in_batch && k * piece < sites.count; ++k) readers.emplace_back(header, order);
  Index const batch = piece * pieces_in_batch;
  auto const read_batch = [&](Index first, std::vector<double>& numbers) {
    Index const end = std::min<Index>(first + batch, sites.count);
    numbers.resize((end - first) * reals);
    runtime::on_host_threads(readers.size(), [&](std::size_t k) {
      Index const start = first + static_cast<Index>(k) * piece;
      for (SiteRun const& run : runs_of(sites, start, std::min(start + piece, end)))
        readers[k].read(run, numbers.data() + (run.own - first) * reals);
    });
  };
  // The next batch is read while the sink takes this one.
  std::vector<double> numbers;
  std::vector<double> next;
  read_batch(0, numbers);
  for (Index first = 0; first < sites.count; first += batch) {
    std::future<void> reading;
    if (first + batch < sites.count)
      reading = std::async(std::launch::async | std::launch::deferred, read_batch, first + batch, std::ref(next));
    sink(first, numbers);
    if (reading.valid()) reading.get();
    std::swap(numbers, next);
  }
  std::pair<Checksums, std::string> found;
  for (SiteReader const& reader : readers) {
    found.first.add(reader.sums);
    if (found.second.empty()) found.second = reader.first_fault;
  }
  return found;
}

/// Collective. Empty if there is none.
std::string checksum_fault(runtime::Ranks const& ranks, FieldHeader const& header, Checksums const& own) {
  Checksums total;
  for (auto const& bytes : ranks.gather(std::string(reinterpret_cast<char const*>(&own), sizeof own)))
    total.add(Bytes<std::endian::native>(bytes).at<Checksums>(0));
  char const* const contents = header.matrices == directions ? "links" : "numbers";
  if (header.word_sum && total.words != *header.word_sum)
    return fmt::format("the checksum of its links is {:08x}, but its header says {:08x}", total.words,
                       *header.word_sum);
  for (auto const& [stated, found, place] : {std::tuple{header.scidac_sums, total.scidac, "scidac-checksum record"},
                                             std::tuple{header.milc_sums, total.milc, "header"}})
    if (stated && found != *stated)
      return fmt::format("the checksums of its {} are {:08x}, but its {} says {:08x}", contents, fmt::join(found, " "),
                         place, fmt::join(*stated, " "));
  return {};
}

}  // namespace

std::uint32_t site_crc(std::string_view bytes) {
  return static_cast<std::uint32_t>(crc32(0, reinterpret_cast<Bytef const*>(bytes.data()), bytes.size()));
}

std::vector<SiteRun> runs_of(Sites const& sites, Index first, Index end) {
  // A rank's sites follow each other in the file as far as the first direction that is split.
  Index length = sites.extent[0];
  for (int mu = 1; mu < directions && !sites.split(mu - 1); ++mu) length *= sites.extent[mu];
  std::vector<SiteRun> runs;
  for (; first < end; first += runs.back().count) {
    Index global = 0;
    for (int mu = directions - 1; mu >= 0; --mu)
      global = global * sites.whole[mu] + sites.start[mu] + first / sites.stride[mu] % sites.extent[mu];
    runs.push_back({first, global, std::min(end - first, length - first % length)});
  }
  return runs;
}

void read_sites(runtime::Ranks const& ranks, FieldHeader const& header, Sites const& sites,
                wilson::SiteSink const& sink) {
  std::vector<std::string> faults;
  for (std::endian const order : header.byte_orders) {
    std::pair<Checksums, std::string> own;
    ranks.together([&] { own = read_own_sites(header, order, sites, sink); });
    std::string fault = checksum_fault(ranks, header, own.first);
    for (auto const& theirs : ranks.gather(own.second))
      if (fault.empty()) fault = theirs;
    if (fault.empty()) return;
    faults.push_back(fault);
  }
  throw InputError(fmt::format("{}: the file is damaged: {}{}", header.path,
                               fmt::join(faults, "; read as little-endian, "),
                               header.format_fault.empty() ? "" : ". Also, " + header.format_fault));
}

}  // namespace granary::io
