#include "io/root/histogram.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "io/root/records.hpp"
#include "io/text/text.hpp"

namespace granary::io::root {
namespace {

bool is_histogram(Record const& record) {
  auto const& type = record.type;
  return type.size() == 4 && (type.starts_with("TH1") || type.starts_with("TH2")) &&
         std::string_view("CSILFD").find(type.back()) != std::string_view::npos;
}

/// Their paths, as far as a message can list them.
std::vector<std::string> histograms_in(Records const& top, std::string_view file) {
  std::vector<std::string> paths;
  std::vector<std::pair<std::string, Records>> directories{{"", top}};
  for (std::size_t next = 0; next < directories.size(); ++next)
    for (auto const listed = directories[next]; auto const& [name, record] : listed.second) {
      if (is_histogram(record) && paths.size() < 30) paths.push_back(listed.first + name);
      if (record.is_directory() && directories.size() < 100)
        directories.emplace_back(listed.first + name + '/', records_in(record, file));
    }
  return paths;
}

Record find_histogram(std::string_view file, std::string const& name) {
  Records const top = records_of(file);
  Records here = top;
  auto const steps = split(name, "/");
  for (std::size_t k = 0; k < steps.size(); ++k) {
    auto const found = here.find(std::string(steps[k].substr(0, steps[k].find(';'))));
    if (found == here.end()) break;
    Record const record = found->second;
    if (k + 1 == steps.size() && is_histogram(record)) {
      if (auto const mark = steps[k].find(';');
          mark != std::string_view::npos && parse_integer(steps[k].substr(mark + 1)) != record.cycle)
        throw InputError(fmt::format("only the latest cycle of a histogram is read, here {}", record.cycle));
      return record;
    }
    if (!record.is_directory())
      throw InputError(fmt::format("{} is a {}, but a TH1 or TH2 is wanted", excerpt(steps[k]), excerpt(record.type)));
    here = records_in(record, file);
  }
  auto const all = histograms_in(top, file);
  if (name.empty() && all.size() == 1 && !all.front().empty()) return find_histogram(file, all.front());
  if (all.empty()) throw InputError("it holds no TH1 or TH2");
  throw InputError(
      fmt::format("{}, as in FILE.root:{}. It has {}",
                  name.empty() ? "name a histogram" : fmt::format("there is no {}; name one", excerpt(name)),
                  excerpt(all.front()), excerpt(fmt::format("{}", fmt::join(all, ", ")), 600)));
}

/// Steps through what ROOT has written of an object: its base classes, and then its own members.
class Members {
 public:
  explicit Members(Bytes bytes) : bytes_(bytes) {}

  /// The next is an object, which begins with its length and its version.
  Members object() {
    constexpr std::uint32_t has_length = 0x40000000;
    auto const head = take<std::uint32_t>();
    if ((head & has_length) == 0) throw InputError("the histogram is damaged, or from a ROOT older than version 3");
    Members inner(bytes_.part(place_, head ^ has_length));
    place_ += head ^ has_length;
    inner.skip(2);
    return inner;
  }

  template <class T>
  T take() {
    skip(sizeof(T));
    return bytes_.at<T>(place_ - Index{sizeof(T)});
  }

  /// A TArray: its length, and its values.
  template <class T>
  std::vector<double> array() {
    Index const count = take<std::int32_t>();
    std::vector<double> values;
    bytes_.append_to<T>(values, place_, count);
    skip(count * Index{sizeof(T)});
    return values;
  }

  void skip(Index bytes) { place_ += bytes; }

 private:
  Bytes bytes_;
  Index place_ = 0;
};

/// Of a TAxis with at most so many bins.
std::vector<double> edges_of(Members axis, Index most) {
  axis.object();  // its name
  axis.object();  // how it is drawn
  Index const bins = axis.take<std::int32_t>();
  auto const low = axis.take<double>();
  auto const high = axis.take<double>();
  auto edges = axis.array<double>();
  if (bins < 1 || bins > most) throw InputError(fmt::format("the histogram is damaged: an axis has {} bins", bins));
  for (Index edge = 0, given = std::ssize(edges); given == 0 && edge <= bins; ++edge)
    edges.push_back(low + (high - low) * static_cast<double>(edge) / static_cast<double>(bins));
  if (std::ssize(edges) != bins + 1 || !std::isfinite(edges.back() - edges.front()) ||
      std::adjacent_find(edges.begin(), edges.end(), [](double a, double b) { return !(a < b); }) != edges.end())
    throw InputError("the edges of the histogram's bins do not increase");
  return edges;
}

std::vector<double> contents_of(Members& whole, char type) {
  switch (type) {
    case 'C': return whole.array<std::int8_t>();
    case 'S': return whole.array<std::int16_t>();
    case 'I': return whole.array<std::int32_t>();
    case 'L': return whole.array<std::int64_t>();
    case 'F': return whole.array<float>();
    default: return whole.array<double>();
  }
}

std::vector<double> without_overflow(std::vector<double> const& cells, Histogram const& histogram) {
  bool const is_flat = histogram.edges_y.empty();
  Index const width = std::ssize(histogram.edges_x) + 1;
  Index const height = is_flat ? 1 : std::ssize(histogram.edges_y) + 1;
  if (std::ssize(cells) != width * height) throw InputError("the histogram is damaged: its bins do not match its axes");
  std::vector<double> inner;
  for (Index row = is_flat ? 0 : 1; row < (is_flat ? 1 : height - 1); ++row)
    inner.insert(inner.end(), cells.begin() + row * width + 1, cells.begin() + (row + 1) * width - 1);
  return inner;
}

}  // namespace

Histogram read_histogram(std::string_view file_bytes, std::string const& name,
                         std::function<void(double)> const& before_allocating) {
  Record const record = find_histogram(file_bytes, name);
  before_allocating(static_cast<double>(record.unpacked_size) / 16);
  auto const unpacked = unpack(record);
  bool const has_y = record.type[2] == '2';
  Members whole = Members(Bytes(unpacked)).object();
  Members base = has_y ? whole.object().object() : whole.object();
  for (int part = 0; part < 4; ++part) base.object();  // its name, and how its lines, area and marks are drawn
  Index const cells = std::min<Index>(base.take<std::int32_t>(), std::ssize(unpacked));
  before_allocating(static_cast<double>(cells));
  Histogram histogram{edges_of(base.object(), cells), {}, {}, {}};
  Members const y_axis = base.object();
  if (has_y) histogram.edges_y = edges_of(y_axis, cells);
  base.object();             // the z axis
  base.skip(2 * 2 + 8 * 8);  // the width of its bars, its statistics, and the range that is drawn
  base.array<double>();      // the levels of its contours
  if (auto const variances = base.array<double>(); !variances.empty())
    histogram.variances = without_overflow(variances, histogram);
  histogram.contents = without_overflow(contents_of(whole, record.type.back()), histogram);
  return histogram;
}

}  // namespace granary::io::root
