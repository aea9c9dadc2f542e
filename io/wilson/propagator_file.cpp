#include "io/wilson/propagator_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <granary/error.hpp>

#include "core/runtime/host/context.hpp"
#include "core/runtime/host/host_threads.hpp"
#include "io/results/output_file.hpp"
#include "io/wilson/field_formats.hpp"
#include "io/wilson/site_data.hpp"

namespace granary::io {
namespace {

constexpr Index quark_reals = Index{2} * wilson::quark_width;

class PropagatorWriter {
 public:
  PropagatorWriter(StoredPropagator const& stored, wilson::Coordinates const& extents)
      : stored_(stored), file_(stored.path), stream_(file_.path(), std::ios::binary) {
    add_xml("scidac-private-file-xml", opens,
            fmt::format("{}<scidacFile><version>1.1</version><spacetime>4</spacetime><dims>{} </dims><volfmt>0</volfmt>"
                        "</scidacFile>",
                        declaration, fmt::join(extents, " ")));
    add_xml("scidac-file-xml", closes, fmt::format("{}<propagator><id>0</id></propagator>", declaration));
    add_xml("scidac-private-record-xml", opens,
            fmt::format("{}<scidacRecord><version>1.1</version><date>{}</date><recordtype>0</recordtype>"
                        "<datatype>Lattice</datatype><precision>{}</precision><colors>3</colors><spins>4</spins>"
                        "<typesize>{}</typesize><datacount>1</datacount></scidacRecord>",
                        declaration, runtime::time_now(), stored.real_bytes == 4 ? 'F' : 'D', site_bytes_));
    add_xml("scidac-record-xml", 0, stored.record);
    Index const length = site_bytes_ * wilson::volume_of(extents);
    add_header("scidac-binary-data", 0, length);
    data_start_ = stream_.tellp();
    data_end_ = data_start_ + length;
  }

  /// The sites of some rank, from `first` on.
  void add_sites(wilson::Sites const& sites, Index first, std::span<double const> numbers) {
    Index const count = std::ssize(numbers) / quark_reals;
    bytes_.resize(count * site_bytes_);
    std::vector<std::uint32_t> crcs(count);
    runtime::on_host_threads(pieces_in_batch, [&](std::size_t piece) {
      for (auto site = static_cast<Index>(piece); site < count; site += pieces_in_batch) {
        char* const out = bytes_.data() + site * site_bytes_;
        encode(out, numbers.subspan(site * quark_reals, quark_reals));
        crcs[site] = site_crc({out, out + site_bytes_});
      }
    });
    for (SiteRun const& run : runs_of(sites, first, first + count)) {
      for (Index k = 0; k < run.count; ++k) add_rotated(sums_, crcs[run.own - first + k], run.global + k);
      stream_.seekp(data_start_ + run.global * site_bytes_);
      stream_.write(bytes_.data() + (run.own - first) * site_bytes_, run.count * site_bytes_);
    }
  }

  void finish() {
    stream_.seekp(data_end_);
    add_xml("scidac-checksum", closes,
            fmt::format("{}<scidacChecksum><version>1.0</version><suma>{:x}</suma><sumb>{:x}</sumb></scidacChecksum>",
                        declaration, sums_[0], sums_[1]));
    stream_.close();
    if (!stream_) throw ResourceError(fmt::format("cannot write {}: is the disk full?", stored_.path));
    file_.commit();
  }

 private:
  /// Whether a record opens or closes a message.
  static constexpr std::uint32_t opens = 0x8000, closes = 0x4000;
  static constexpr std::string_view declaration = R"(<?xml version="1.0" encoding="UTF-8"?>)";

  void encode(char* out, std::span<double const> numbers) const {
    for (double const number : numbers) {
      auto const rounded = static_cast<float>(number);
      if (stored_.real_bytes == 4) {
        copy_in_order<4>(out, &rounded, std::endian::big);
      } else {
        copy_in_order<8>(out, &number, std::endian::big);
      }
      out += stored_.real_bytes;
    }
  }

  void add_header(std::string_view type, std::uint32_t flags, Index length) {
    std::string header(lime_header_bytes, '\0');
    std::uint32_t const version_and_flags = 0x10000 + flags;
    lime_magic.copy(header.data(), lime_magic.size());
    copy_in_order<4>(&header[4], &version_and_flags, std::endian::big);
    copy_in_order<8>(&header[8], &length, std::endian::big);
    type.copy(&header[16], type.size());
    stream_ << header;
  }

  /// With a NUL at its end, and more of them up to a multiple of 8 bytes.
  void add_xml(std::string_view type, std::uint32_t flags, std::string const& text) {
    add_header(type, flags, std::ssize(text) + 1);
    stream_ << text << std::string(8 - text.size() % 8, '\0');
  }

  StoredPropagator const& stored_;
  Index site_bytes_ = quark_reals * stored_.real_bytes;
  OutputFile file_;
  std::ofstream stream_;
  Index data_start_ = 0, data_end_ = 0;
  std::string bytes_;
  RotatedSums sums_{};
};

}  // namespace

void write_propagator(runtime::Ranks const& ranks, wilson::Partition const& partition, StoredPropagator const& stored) {
  std::optional<PropagatorWriter> writer;
  ranks.together([&] {
    if (ranks.is_root()) writer.emplace(stored, partition.extents());
  });
  constexpr Index batch = pieces_in_batch * piece_bytes / (quark_reals * Index{sizeof(double)});
  std::vector<double> numbers;
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (!ranks.is_root() && rank != ranks.rank()) continue;
    wilson::Sites const sites = partition.sites(rank);
    for (Index first = 0; first < sites.count; first += batch) {
      numbers.resize(std::min(batch, sites.count - first) * quark_reals);
      if (rank == ranks.rank()) {
        stored.fetch(first, numbers);
      } else {
        ranks.receive(numbers, rank);
      }
      if (writer) {
        writer->add_sites(sites, first, numbers);
      } else {
        ranks.send(numbers, 0);
      }
    }
  }
  ranks.together([&] {
    if (writer) writer->finish();
  });
}

}  // namespace granary::io
