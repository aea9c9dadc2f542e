#include "io/hdf5/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/hdf5/detail/internals.hpp"
#include "io/hdf5/detail/references.hpp"
#include "io/text/text.hpp"

namespace granary::io::hdf5 {
namespace {

Id creation_of(Internals const& dataset) {
  return dataset.own(H5Dget_create_plist(dataset.id()));
}

Id type_of(Internals const& dataset) {
  return dataset.own(H5Dget_type(dataset.id()));
}

Extents extents_of(Internals const& dataset) {
  Id const space = dataset.own(H5Dget_space(dataset.id()));
  std::vector<hsize_t> extents(dataset.check(H5Sget_simple_extent_ndims(space)));
  dataset.check(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  return {extents.begin(), extents.end()};
}

/// Empty unless the dataset is stored in chunks.
std::vector<hsize_t> chunk_of(Internals const& dataset) {
  Id const creation = creation_of(dataset);
  if (H5Pget_layout(creation) != H5D_CHUNKED) return {};
  std::vector<hsize_t> chunk(H5S_MAX_RANK);
  chunk.resize(dataset.check(H5Pget_chunk(creation, H5S_MAX_RANK, chunk.data())));
  return chunk;
}

struct Filter {
  H5Z_filter_t id = H5Z_FILTER_NONE;
  std::array<unsigned, 1> setting{};

  /// It gives back every bit, and this HDF5 can write with it.
  [[nodiscard]] bool is_exact() const {
    constexpr std::array<H5Z_filter_t, 9> lossless{H5Z_FILTER_DEFLATE, H5Z_FILTER_SHUFFLE, H5Z_FILTER_FLETCHER32,
                                                   H5Z_FILTER_SZIP,    307 /* bzip2 */,    32000 /* LZF */,
                                                   32001 /* Blosc */,  32004 /* LZ4 */,    32015 /* Zstandard */};
    unsigned abilities = 0;
    return std::find(lossless.begin(), lossless.end(), id) != lossless.end() && H5Zfilter_avail(id) > 0 &&
           H5Zget_filter_info(id, &abilities) >= 0 && (abilities & H5Z_FILTER_CONFIG_ENCODE_ENABLED) != 0;
  }
};

std::vector<Filter> filters_of(Internals const& dataset) {
  Id const creation = creation_of(dataset);
  std::vector<Filter> filters(dataset.check(H5Pget_nfilters(creation)));
  for (unsigned k = 0; k < filters.size(); ++k) {
    std::size_t settings = 1;
    filters[k].id =
        dataset.check(H5Pget_filter2(creation, k, nullptr, &settings, filters[k].setting.data(), 0, nullptr, nullptr));
  }
  return filters;
}

bool is_stored_elsewhere(Internals const& dataset) {
  Id const creation = creation_of(dataset);
  return H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) > 0;
}

bool is_complex_dataset(Node const& dataset) {
  return H5Tget_class(type_of({dataset})) == H5T_COMPOUND;
}

/// Stretches of the first axis that fit in memory, and end where the chunks of `target` do.
std::vector<Slab> stretches_of(Node const& target) {
  Extents const shape = extents_of({target});
  if (shape.empty()) return {Slab()};
  Index row = 1;
  for (std::size_t axis = 1; axis < shape.size(); ++axis) row *= std::max<Index>(shape[axis], 1);
  auto const chunk = chunk_of({target});
  Index const unit = chunk.empty() ? 1 : static_cast<Index>(chunk.front());
  Index const height = std::max<Index>((Index{1} << 21) / row / unit, 1) * unit;
  std::vector<Slab> stretches;
  for (Index first = 0; first < shape[0]; first += height) {
    Slab& slab = stretches.emplace_back(Slab{Extents(shape.size()), shape});
    slab.start[0] = first;
    slab.count[0] = std::min(height, shape[0] - first);
  }
  return stretches;
}

/// Both are datasets of numbers.
bool have_same_values(Node const& fresh, Node const& older) {
  if (is_complex_dataset(fresh) || is_complex_dataset(older) || extents_of({fresh}) != extents_of({older}))
    return false;
  auto const stretches = stretches_of(older);
  return std::all_of(stretches.begin(), stretches.end(),
                     [&](Slab const& slab) { return fresh.read(slab, false) == older.read(slab, false); });
}

/// Whether `older` can take the values of `fresh` without loss, and without a change to another file.
bool can_hold(Node const& older, Node const& fresh) {
  Id const type = type_of({older});
  Id const wanted = type_of({fresh});
  auto const filters = filters_of({older});
  return extents_of({older}) == extents_of({fresh}) && H5Tget_class(type) == H5Tget_class(wanted) &&
         H5Tget_size(type) == H5Tget_size(wanted) && !is_stored_elsewhere({older}) &&
         (!is_complex_dataset(older) || H5Tget_member_class(type, 0) == H5T_FLOAT) &&
         std::all_of(filters.begin(), filters.end(), [](Filter const& filter) { return filter.is_exact(); });
}

void copy_values(Node const& from, Node const& to) {
  bool const complex = is_complex_dataset(from);
  for (auto const& slab : stretches_of(to))
    to.write(complex ? from.read_complex(slab, false) : from.read(slab, false), slab);
  // Chunks are buffered, and a full disk must show here.
  if (Internals const target{to}; !chunk_of(target).empty()) target.check(H5Dflush(target.id()));
}

/// The chunks and compression of `model`, for a dataset of that shape. Filters that depend on the type become gzip.
Id storage_like(Internals const& model, Extents const& shape) {
  Id creation = model.own(H5Pcreate(H5P_DATASET_CREATE));
  auto chunk = chunk_of(model);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) chunk[axis] = std::min<hsize_t>(chunk[axis], shape[axis]);
  model.check(H5Pset_chunk(creation, static_cast<int>(chunk.size()), chunk.data()));
  for (auto const& filter : filters_of(model)) {
    if (filter.id == H5Z_FILTER_SHUFFLE) {
      model.check(H5Pset_shuffle(creation));
    } else if (filter.id == H5Z_FILTER_FLETCHER32) {
      model.check(H5Pset_fletcher32(creation));
    } else {
      model.check(H5Pset_deflate(creation, filter.id == H5Z_FILTER_DEFLATE ? filter.setting[0] : 4));
    }
  }
  return creation;
}

/// A copy of the values of `fresh`, stored like `model` as far as that can be.
Node add_copy(Node const& fresh, Node const& group, std::string const& name, std::optional<Node> const& model) {
  Internals const parent{group};
  Extents const shape = extents_of({fresh});
  bool const chunked = model && !shape.empty() && chunk_of({*model}).size() == shape.size() &&
                       std::find(shape.begin(), shape.end(), 0) == shape.end();
  // The older space knows along which axes the dataset may grow.
  Internals const shaped_like{chunked && extents_of({*model}) == shape ? *model : fresh};
  Id const space = parent.own(H5Dget_space(shaped_like.id()));
  Id const creation = chunked ? storage_like({*model}, shape) : creation_of({fresh});
  Id const type = type_of({fresh});
  parent.check(
      parent.own(H5Dcreate2(parent.id(), name.c_str(), type, space, H5P_DEFAULT, creation, H5P_DEFAULT)).close());
  Node copy = group[name];
  copy_values(fresh, copy);
  return copy;
}

bool is_own_attribute(Node const& owner, std::string const& name, Origin const& origin) {
  if (origin.format_version == 0) return false;
  return is_own_attribute(owner, name) ||
         (origin.format_version == 1 && !Internals{owner}.is_dataset() && has_own_settings(owner));
}

bool has_only_own_attributes(Node const& owner, Origin const& origin) {
  auto const names = owner.attributes();
  return std::all_of(names.begin(), names.end(),
                     [&](auto const& name) { return is_own_attribute(owner, name, origin); });
}

/// The object, if this is its only name.
std::optional<Node> only_child(Node const& group, std::string const& name) {
  if (Internals{group}.link_kind(name) != H5L_TYPE_HARD) return std::nullopt;
  Node child = group[name];
  return Internals{child}.identity().names == 1 ? std::optional(child) : std::nullopt;
}

/// Whether granary wrote all of it.
bool is_all_own(Node const& group, std::string const& name, Origin const& origin) {
  auto const child = origin.format_version > 0 ? only_child(group, name) : std::nullopt;
  if (!child || !has_only_own_attributes(*child, origin)) return false;
  if (!Internals{*child}.is_group()) return has_own_settings(*child);
  // The groups that come about on the way to another have HDF5's settings.
  auto const names = child->children();
  return (has_own_settings(*child) || !names.empty()) &&
         std::all_of(names.begin(), names.end(), [&](auto const& each) { return is_all_own(*child, each, origin); });
}

bool is_bare_input(Node const& file, std::string const& name, Origin const& origin) {
  auto const child = origin.usage.opened.contains('/' + name) ? only_child(file, name) : std::nullopt;
  if (!child) return false;
  Internals const dataset{*child};
  return dataset.is_dataset() && child->attributes().empty() && chunk_of(dataset).empty() &&
         !is_stored_elsewhere(dataset) && H5Tcommitted(type_of(dataset)) == 0;
}

class Merger {
 public:
  Merger(Node const& file, Origin const& origin)
      : file_(file), origin_(origin), referenced_(referenced_objects(file)) {}

  void merge_group(Node const& fresh, Node const& older) {
    // At the root, what other commands have written stays.
    if (!Internals{older}.path().empty() && origin_.format_version > 0) remove_outdated(fresh, older);
    merge_attributes(fresh, older);
    for (auto const& name : fresh.children()) {
      Node const child = fresh[name];
      Internals{child}.is_dataset() ? merge_dataset(child, older, name)
                                    : merge_group(child, group_for(child, older, name));
    }
  }

  std::vector<std::string> surprises;

 private:
  static std::string path_of(Node const& group, std::string const& name) {
    return Internals{group}.path() + '/' + name;
  }

  /// What an earlier run wrote in a group, and this one does not.
  void remove_outdated(Node const& fresh, Node const& older) {
    Internals const group{older};
    for (auto const& name : older.children())
      if (!fresh.has(name) && is_all_own(older, name, origin_)) discard(older, name);
    for (auto const& name : older.attributes())
      if (!fresh.has_attribute(name) && is_own_attribute(older, name, origin_))
        group.check(H5Adelete(group.id(), name.c_str()));
  }

  void merge_attributes(Node const& fresh, Node const& older) {
    for (auto const& name : fresh.attributes()) {
      if (origin_.format_version == 0 && older.has_attribute(name)) {
        Node const aside = aside_group();
        std::string const kept = free_name(path_of(older, name), [&](auto const& n) { return aside.has_attribute(n); });
        copy_attribute(older, name, aside, kept);
        surprises.push_back(fmt::format("its attribute {} is now that of {}", excerpt(kept), Internals{aside}.path()));
      }
      copy_attribute(fresh, name, older, name);
    }
  }

  /// Whether a user has put something into an older group of granary's, beyond changing the values of its attributes.
  [[nodiscard]] bool has_additions(Node const& fresh, Node const& parent, std::string const& name) const {
    auto const older = only_child(parent, name);
    if (!older || !Internals{*older}.is_group()) return true;
    auto const attributes = older->attributes();
    auto const children = older->children();
    return std::any_of(attributes.begin(), attributes.end(),
                       [&](auto const& each) {
                         return !fresh.has_attribute(each) && !is_own_attribute(*older, each, origin_);
                       }) ||
           std::any_of(children.begin(), children.end(),
                       [&](auto const& each) { return !is_all_own(*older, each, origin_); });
  }

  Node group_for(Node const& fresh, Node const& parent, std::string const& name) {
    if (!parent.has(name)) return parent.add_group(name);
    if (origin_.format_version > 0 && origin_.run_records.contains(path_of(parent, name))) {
      has_additions(fresh, parent, name) ? set_aside(parent, name) : discard(parent, name);
    } else if (auto const older = Internals{parent}.follow(name);
               older && Internals{*older}.is_group() && is_in_this_file(*older)) {
      return *older;
    } else {
      set_aside(parent, name);
    }
    return parent.add_group(name);
  }

  void merge_dataset(Node const& fresh, Node const& parent, std::string const& name) {
    bool const exists = parent.has(name);
    auto const older = exists ? Internals{parent}.follow(name) : std::nullopt;
    bool const may_change = older && Internals{*older}.is_dataset() &&
                            (origin_.usage.opened.contains(path_of(parent, name)) ||
                             (origin_.format_version > 0 && has_own_settings(*older)));
    if (!may_change) {
      if (exists) set_aside(parent, name);
      merge_attributes(fresh, add_copy(fresh, parent, name, std::nullopt));
    } else if (have_same_values(fresh, *older)) {
      if (is_in_this_file(*older)) merge_attributes(fresh, *older);
    } else if (only_child(parent, name) && can_hold(*older, fresh)) {
      copy_values(fresh, *older);
      merge_attributes(fresh, *older);
    } else {
      merge_attributes(fresh, replace(*older, fresh, parent, name));
    }
  }

  /// With a new dataset, which inherits what it can.
  Node replace(Node const& older, Node const& fresh, Node const& parent, std::string const& name) {
    Internals const group{parent};
    bool const same_shape = extents_of({older}) == extents_of({fresh});
    bool const referenced = is_in_this_file(older) && referenced_.contains(Internals{older}.identity().address);
    // The older values stay where another name leads to them, or references that would not fit the new ones.
    bool const stays = !only_child(parent, name) || (referenced && !same_shape);
    std::string const parked = free_name(name + ".older", [&](auto const& n) { return parent.has(n); });
    if (stays) {
      set_aside(parent, name);
    } else {
      group.check(H5Lmove(group.id(), name.c_str(), group.id(), parked.c_str(), H5P_DEFAULT, H5P_DEFAULT));
    }
    Node dataset = add_copy(fresh, parent, name, older);
    if (is_in_this_file(older))
      for (auto const& attribute : older.attributes())
        if (same_shape || attribute != "DIMENSION_LIST") copy_attribute(older, attribute, dataset, attribute);
    if (stays) return dataset;
    if (referenced) {
      redirect_references(file_, older, dataset);
      referenced_.erase(Internals{older}.identity().address);
    }
    group.check(H5Ldelete(group.id(), parked.c_str(), H5P_DEFAULT));
    return dataset;
  }

  /// Deletes it, unless a reference would then lead nowhere.
  void discard(Node const& parent, std::string const& name) {
    Internals const group{parent};
    bool needed = false;
    auto const note = [&](Node const& object) { needed |= referenced_.contains(Internals{object}.identity().address); };
    if (!referenced_.empty() && group.link_kind(name) == H5L_TYPE_HARD) {
      Node const child = parent[name];
      note(child);
      if (Internals{child}.is_group())
        walk(child, [&](Link const& link) {
          if (link.object) note(*link.object);
        });
    }
    if (needed) return set_aside(parent, name);
    group.check(H5Ldelete(group.id(), name.c_str(), H5P_DEFAULT));
  }

  void set_aside(Node const& parent, std::string const& name) {
    Internals const group{parent};
    Node const aside = aside_group();
    std::string const kept = free_name(path_of(parent, name), [&](auto const& n) { return aside.has(n); });
    std::string const target = soft_target(parent, name);
    if (target.empty()) {
      group.check(H5Lmove(group.id(), name.c_str(), Internals{aside}.id(), kept.c_str(), H5P_DEFAULT, H5P_DEFAULT));
    } else {
      group.check(H5Lcreate_soft(target.c_str(), Internals{aside}.id(), kept.c_str(), H5P_DEFAULT, H5P_DEFAULT));
      group.check(H5Ldelete(group.id(), name.c_str(), H5P_DEFAULT));
    }
    surprises.push_back(
        fmt::format("what was {} is now {}", excerpt(path_of(parent, name)), excerpt(path_of(aside, kept))));
  }

  /// As a path from the root; empty unless the link is soft.
  static std::string soft_target(Node const& parent, std::string const& name) {
    Internals const group{parent};
    H5L_info_t info{};
    group.check(H5Lget_info(group.id(), name.c_str(), &info, H5P_DEFAULT));
    if (info.type != H5L_TYPE_SOFT) return "";
    std::string target(info.u.val_size + 1, '\0');
    group.check(H5Lget_val(group.id(), name.c_str(), target.data(), target.size(), H5P_DEFAULT));
    target.resize(target.find('\0'));
    return target.starts_with('/') ? target : path_of(parent, target);
  }

  [[nodiscard]] Node aside_group() const {
    auto const is_taken = [&](std::string const& name) {
      if (!file_.has(name)) return false;
      auto const child = only_child(file_, name);
      return !child || !Internals{*child}.is_group();
    };
    std::string const name = free_name(replaced_group, is_taken);
    return file_.has(name) ? file_[name] : file_.add_group(name);
  }

  /// The path as one name, with a number after it if need be.
  static std::string free_name(std::string path, std::function<bool(std::string const&)> const& is_taken) {
    if (path.starts_with('/')) path.erase(0, 1);
    std::replace(path.begin(), path.end(), '/', '.');
    std::string name = path;
    for (int number = 2; is_taken(name); ++number) name = fmt::format("{}.{}", path, number);
    return name;
  }

  [[nodiscard]] bool is_in_this_file(Node const& object) const {
    return Internals{object}.identity().file == Internals{file_}.identity().file;
  }

  Node const& file_;
  Origin const& origin_;
  std::set<std::uint64_t> referenced_;
};

}  // namespace

bool is_plain(Node const& file, Origin const& origin) {
  Internals const self{file};
  hsize_t user_block = 0;
  self.check(H5Pget_userblock(self.own(H5Fget_create_plist(self.id())), &user_block));
  // The root of a file of format 1 has HDF5's settings, so its attributes count as a user's.
  auto const attributes = file.attributes();
  auto const names = file.children();
  return user_block == 0 &&
         std::all_of(attributes.begin(), attributes.end(),
                     [&](auto const& name) { return origin.format_version > 1 && is_own_attribute(file, name); }) &&
         std::all_of(names.begin(), names.end(), [&](auto const& name) {
           return is_bare_input(file, name, origin) || is_all_own(file, name, origin);
         });
}

void require_mergeable(Node const& file) {
  static_cast<void>(referenced_objects(file));
}

std::vector<std::string> merge(Node const& fresh, Node const& older, Origin const& origin) {
  Merger merger(older, origin);
  merger.merge_group(fresh, older);
  return merger.surprises;
}

}  // namespace granary::io::hdf5
