#include "io/hdf4/hdf4.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>

#include "io/text/bytes.hpp"

#ifdef GRANARY_HAVE_HDF4
#include <mfhdf.h>
#endif

namespace granary::io::hdf4 {

bool is_hdf4(std::string const& path) {
  std::string start(4, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "\x0e\x03\x13\x01";
}

void Node::fail(std::string const& what) const {
  throw InputError(fmt::format("{}: {} {}", file_name_, path_.empty() ? "the file" : path_, what));
}

Node Node::operator[](std::string const& name) const {
  auto const all = children();
  if (!all.contains(name)) fail("has no " + name);
  Node child = *this;
  child.path_ += '/' + name;
  child.place_ = all.at(name);
  return child;
}

#ifdef GRANARY_HAVE_HDF4

namespace {

/// Nothing for text, and for types that NeXus does not use.
std::optional<std::vector<double>> as_numbers(std::string const& raw, int32 type) {
  Bytes<std::endian::native> const bytes(raw);
  auto const all = [&]<class T>(T /*example*/) {
    std::vector<double> values;
    bytes.append_to<T>(values, 0, bytes.size() / Index{sizeof(T)});
    return values;
  };
  switch (type & DFNT_MASK) {
    case DFNT_FLOAT32: return all(float{});
    case DFNT_FLOAT64: return all(double{});
    case DFNT_INT8: return all(std::int8_t{});
    case DFNT_UINT8: return all(std::uint8_t{});
    case DFNT_INT16: return all(std::int16_t{});
    case DFNT_UINT16: return all(std::uint16_t{});
    case DFNT_INT32: return all(std::int32_t{});
    case DFNT_UINT32: return all(std::uint32_t{});
    default: return std::nullopt;
  }
}

struct Dataset {
  int32 id = FAIL;
  std::string name;
  std::vector<int32> extents;
  int32 type = 0;
};

}  // namespace

/// Closing it closes its datasets too.
class Node::File {
 public:
  explicit File(std::string const& path)
      : groups_(Hopen(path.c_str(), DFACC_READ, 0)), datasets_(SDstart(path.c_str(), DFACC_READ)) {
    if (groups_ == FAIL || datasets_ == FAIL || Vstart(groups_) == FAIL)
      throw InputError(path + ": this HDF4 file is damaged or truncated");
  }
  ~File() {
    SDend(datasets_);
    Vend(groups_);
    Hclose(groups_);
  }
  File(File const&) = delete;
  File& operator=(File const&) = delete;

  [[nodiscard]] std::vector<Place> members(Place const& place, Node const& asking) const {
    std::vector<Place> found;
    if (place.kind == Kind::root) {
      std::vector<int32> references(std::max(Vlone(groups_, nullptr, 0), 0));
      Vlone(groups_, references.data(), static_cast<int32>(references.size()));
      for (int32 const reference : references) found.push_back({Kind::group, reference});
    } else if (place.kind == Kind::group) {
      int32 const group = attach(place, asking);
      for (int32 k = 0, tag = 0, reference = 0; k < Vntagrefs(group) && Vgettagref(group, k, &tag, &reference) != FAIL;
           ++k)
        if (tag == DFTAG_VG || tag == DFTAG_NDG || tag == DFTAG_SDG)
          found.push_back({tag == DFTAG_VG ? Kind::group : Kind::dataset, reference});
      Vdetach(group);
    }
    return found;
  }

  [[nodiscard]] std::string name_of(Place const& place, Node const& asking) const {
    if (place.kind == Kind::dataset) return dataset(place, asking).name;
    int32 const group = attach(place, asking);
    std::string name(1 << 16, '\0');  // its length has 16 bits
    Vgetname(group, name.data());
    Vdetach(group);
    return name.substr(0, name.find('\0'));
  }

  [[nodiscard]] Dataset dataset(Place const& place, Node const& asking) const {
    if (place.kind != Kind::dataset) asking.fail("is a group, but a dataset is wanted");
    Dataset found{SDselect(datasets_, SDreftoindex(datasets_, place.reference)), std::string(1 << 16, '\0'),
                  std::vector<int32>(H4_MAX_VAR_DIMS)};
    int32 rank = 0;
    int32 attributes = 0;
    if (SDgetinfo(found.id, found.name.data(), &rank, found.extents.data(), &found.type, &attributes) == FAIL)
      asking.fail("is damaged");
    found.name.resize(found.name.find('\0'));
    found.extents.resize(rank);
    return found;
  }

 private:
  [[nodiscard]] int32 attach(Place const& place, Node const& asking) const {
    int32 const group = Vattach(groups_, place.reference, "r");
    if (group == FAIL) asking.fail("is damaged");
    return group;
  }

  int32 groups_, datasets_;
};

Node Node::open(std::string const& path) {
  Node root;
  root.file_ = std::make_shared<File>(path);
  root.file_name_ = path;
  return root;
}

std::map<std::string, Node::Place> Node::children() const {
  std::map<std::string, Place> all;
  for (auto const& member : file_->members(place_, *this)) all.try_emplace(file_->name_of(member, *this), member);
  return all;
}

std::vector<Index> Node::shape() const {
  auto const extents = file_->dataset(place_, *this).extents;
  return {extents.begin(), extents.end()};
}

std::vector<double> Node::read(std::nullopt_t /*whole*/, bool finite) const {
  auto dataset = file_->dataset(place_, *this);
  std::size_t bytes = std::max(DFKNTsize(dataset.type), 0);
  for (int32 const extent : dataset.extents) bytes *= extent;
  std::string raw(bytes, '\0');
  std::vector<int32> start(dataset.extents.size());
  if (bytes == 0 || SDreaddata(dataset.id, start.data(), nullptr, dataset.extents.data(), raw.data()) == FAIL)
    fail("cannot be read");
  auto values = as_numbers(raw, dataset.type);
  if (!values) fail("holds no numbers");
  if (finite && !std::all_of(values->begin(), values->end(), [](double value) { return std::isfinite(value); }))
    fail("holds a value that is not finite");
  return std::move(*values);
}

bool Node::has_attribute(std::string const& name) const {
  return SDfindattr(file_->dataset(place_, *this).id, name.c_str()) != FAIL;
}

std::string Node::text(std::string const& name) const {
  int32 const id = file_->dataset(place_, *this).id;
  int32 const attribute = SDfindattr(id, name.c_str());
  std::array<char, H4_MAX_NC_NAME + 1> stored_name{};
  int32 type = 0;
  int32 count = 0;
  if (SDattrinfo(id, attribute, stored_name.data(), &type, &count) == FAIL || count < 1 || DFKNTsize(type) < 1)
    fail("has no attribute " + name);
  std::string raw(static_cast<std::size_t>(count) * DFKNTsize(type), '\0');
  if (SDreadattr(id, attribute, raw.data()) == FAIL) fail("has a damaged attribute " + name);
  auto const numbers = DFKNTsize(type) > 1 ? as_numbers(raw, type) : std::nullopt;
  return numbers ? fmt::format("{}", numbers->front()) : raw.substr(0, raw.find('\0'));
}

#else

Node Node::open(std::string const& path) {
  throw InputError(path +
                   ": this is HDF4, and granary was built without that library. Install it and build granary again, "
                   "or convert the file with musrfit's any2many.");
}

// There is no Node to call these on.
std::map<std::string, Node::Place> Node::children() const {
  fail("cannot be read");
}
std::vector<Index> Node::shape() const {
  fail("cannot be read");
}
std::vector<double> Node::read(std::nullopt_t /*whole*/, bool /*finite*/) const {
  fail("cannot be read");
}
bool Node::has_attribute(std::string const& /*name*/) const {
  fail("cannot be read");
}
std::string Node::text(std::string const& /*name*/) const {
  fail("cannot be read");
}

#endif

}  // namespace granary::io::hdf4
