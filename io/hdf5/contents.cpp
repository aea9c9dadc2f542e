#include "io/hdf5/contents.hpp"

#include <unistd.h>

#include <cstdlib>
#include <deque>
#include <filesystem>
#include <granary/error.hpp>

#include "io/hdf5/detail/internals.hpp"
#include "io/text/text.hpp"

namespace granary::io::hdf5 {
namespace {

constexpr std::size_t longest_file_name = 4096;

/// From a function of HDF5's that fills a buffer.
template <class Fill>
std::string file_name_from(Internals const& owner, Fill const& fill) {
  std::string name(longest_file_name + 1, '\0');
  owner.check(fill(name.data(), longest_file_name));
  name.resize(name.find('\0'));
  return name;
}

std::string file_name_of(Internals const& object) {
  return file_name_from(object, [&](char* name, std::size_t size) { return H5Fget_name(object.id(), name, size); });
}

/// Where HDF5 finds a file that a virtual dataset names.
std::string located(Internals const& dataset, std::filesystem::path const& source) {
  auto const folder = std::filesystem::path(file_name_of(dataset)).parent_path();
  std::error_code absent;
  auto const rest = source.is_absolute() ? source.filename() : source;
  for (auto const& candidate : {folder / source, folder / rest, rest})
    if (std::filesystem::exists(candidate, absent)) return candidate;
  return source;
}

std::set<std::string> virtual_sources(Internals const& dataset) {
  Id const creation = dataset.own(H5Dget_create_plist(dataset.id()));
  std::size_t count = 0;
  if (H5Pget_layout(creation) == H5D_VIRTUAL) dataset.check(H5Pget_virtual_count(creation, &count));
  std::set<std::string> files;
  for (std::size_t k = 0; k < count; ++k) {
    std::string const source = file_name_from(
        dataset, [&](char* name, std::size_t size) { return H5Pget_virtual_filename(creation, k, name, size); });
    if (source != ".") files.insert(located(dataset, source));
  }
  return files;
}

void add_storage_files(Internals const& dataset, std::vector<std::string>& files) {
  Id const creation = dataset.own(H5Dget_create_plist(dataset.id()));
  for (int k = 0; k < H5Pget_external_count(creation); ++k)
    files.push_back(file_name_from(dataset, [&](char* name, std::size_t size) {
      return H5Pget_external(creation, k, size, name, nullptr, nullptr);
    }));
  for (auto const& source : virtual_sources(dataset)) files.push_back(source);
}

}  // namespace

std::optional<std::string> walk(Node const& top, std::function<void(Link const&)> const& visit,
                                std::size_t most_links) {
  std::optional<std::string> first_error;
  auto const attempt = [&](auto const& step) {
    try {
      step();
    } catch (InputError const& error) {
      if (!first_error) first_error = error.what();
    }
  };
  std::set<std::uint64_t> seen{Internals{top}.identity().address};
  std::size_t links = 0;
  for (std::deque<Node> groups{top}; !groups.empty(); groups.pop_front()) {
    Node const& group = groups.front();
    std::vector<std::string> names;
    attempt([&] { names = group.children(); });
    for (auto const& name : names) {
      if (links++ == most_links) return first_error;
      attempt([&] {
        Link link{group, name, Internals{group}.path() + '/' + name, std::nullopt};
        if (Internals{group}.link_kind(name) == H5L_TYPE_HARD) {
          link.object = group[name];
          Internals const object{*link.object};
          if (object.is_group() && seen.insert(object.identity().address).second) groups.push_back(*link.object);
        }
        visit(link);
      });
    }
  }
  return first_error;
}

void require_virtual_sources(Internals const& dataset) {
  // This variable has HDF5 look in more places, and a name with % is a pattern.
  if (std::getenv("HDF5_VDS_PREFIX") != nullptr) return;
  for (auto const& source : virtual_sources(dataset))
    if (source.find('%') == std::string::npos && access(source.c_str(), R_OK) != 0)
      dataset.node.fail("takes its values from " + excerpt(source, 300) + ", which is absent or cannot be read");
}

bool has_own_settings(Node const& object) {
  Internals const self{object};
  if (self.is_dataset()) {
    Id const creation = self.own(H5Dget_create_plist(self.id()));
    H5D_alloc_time_t allocated = H5D_ALLOC_TIME_DEFAULT;
    H5D_fill_time_t filled = H5D_FILL_TIME_IFSET;
    self.check(H5Pget_alloc_time(creation, &allocated));
    self.check(H5Pget_fill_time(creation, &filled));
    return allocated == H5D_ALLOC_TIME_EARLY && filled == H5D_FILL_TIME_NEVER;
  }
  if (H5Iget_type(self.id()) != H5I_GROUP) return false;
  unsigned most_compact = 0;
  unsigned least_dense = 0;
  self.check(H5Pget_attr_phase_change(self.own(H5Gget_create_plist(self.id())), &most_compact, &least_dense));
  return most_compact == most_compact_attributes;
}

std::vector<std::string> unused_datasets(Node const& file, Usage const& usage, bool is_output) {
  constexpr std::size_t most_links = 50'000;
  std::string const set_aside = std::string("/") + replaced_group + '/';
  std::vector<std::string> unused;
  auto const note = [&](Link const& link) {
    if (usage.opened.contains(link.path) || (is_output && link.path.starts_with(set_aside))) return;
    Internals const group{link.group};
    if (!link.object && group.link_kind(link.name) != H5L_TYPE_SOFT) return unused.push_back(link.path);
    auto const target = link.object ? link.object : group.follow(link.name);
    if (!target) return unused.push_back(link.path);
    Internals const object{*target};
    if (!object.is_dataset() || usage.addresses.contains(object.identity().address)) return;
    if (!is_output || !has_own_settings(*target)) unused.push_back(link.path);
  };
  walk(file, note, most_links);
  return unused;
}

std::vector<std::string> linked_files(Node const& file) {
  constexpr std::size_t most_links = 2000;
  std::vector<std::string> files;
  auto const note = [&](Link const& link) {
    auto const target = link.object ? link.object : Internals{link.group}.follow(link.name);
    if (!target) return;
    Internals const object{*target};
    if (!link.object && object.identity().file != Internals{file}.identity().file)
      files.push_back(file_name_of(object));
    if (object.is_dataset()) add_storage_files(object, files);
  };
  walk(file, note, most_links);
  std::set<std::string> seen;
  std::erase_if(files, [&](auto const& name) { return !seen.insert(name).second; });
  return files;
}

std::vector<StoredDataset> contiguous_datasets(Node const& file, bool in_groups) {
  std::vector<StoredDataset> datasets;
  auto const note = [&](Link const& link) {
    if (!link.object) return;
    Internals const object{*link.object};
    if (!object.is_dataset()) return;
    Id const creation = object.own(H5Dget_create_plist(object.id()));
    if (H5Pget_layout(creation) != H5D_CONTIGUOUS || H5Pget_external_count(creation) > 0) return;
    auto const bytes = static_cast<Index>(H5Dget_storage_size(object.id()));
    if (bytes > 0) datasets.push_back({link.path, static_cast<Index>(H5Dget_offset(object.id())), bytes});
  };
  walk(file, note, in_groups ? std::numeric_limits<std::size_t>::max() : file.children().size());
  return datasets;
}

Index end_of(Node const& file) {
  Internals const self{file};
  haddr_t end = 0;
  self.check(H5Fget_eoa(self.id(), &end));
  return static_cast<Index>(end);
}

Index add_unused_space(Node const& file, Index bytes) {
  Internals const self{file};
  Id const creation = self.own(H5Fget_create_plist(self.id()));
  H5F_fspace_strategy_t strategy = H5F_FSPACE_STRATEGY_NONE;
  hbool_t records_free_space = false;
  self.check(H5Pget_file_space_strategy(creation, &strategy, &records_free_space, nullptr));
  if (records_free_space) return 0;
  hsize_t page = 1;
  if (strategy == H5F_FSPACE_STRATEGY_PAGE) self.check(H5Pget_file_space_page_size(creation, &page));
  hsize_t const added = (bytes + page - 1) / page * page;
  self.check(H5Fincrement_filesize(self.id(), added));
  return static_cast<Index>(added);
}

}  // namespace granary::io::hdf5
