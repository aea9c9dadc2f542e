#include "core/runtime/host/topology.hpp"

#include <hwloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <granary/error.hpp>
#include <memory>

namespace granary::runtime {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

hwloc_topology_t topology() {
  static auto const loaded = [] {
    hwloc_topology_t handle = nullptr;
    if (hwloc_topology_init(&handle) != 0 || hwloc_topology_load(handle) != 0)
      throw ResourceError("hwloc cannot read this machine's topology");
    return std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>(handle, hwloc_topology_destroy);
  }();
  return loaded.get();
}

Bitmap to_bitmap(std::vector<std::vector<int>> const& masks) {
  Bitmap bitmap(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  for (auto const& mask : masks)
    for (int const processor : mask) hwloc_bitmap_set(bitmap.get(), processor);
  return bitmap;
}

std::vector<int> to_mask(Bitmap const& bitmap) {
  std::vector<int> mask;
  for (int i = hwloc_bitmap_first(bitmap.get()); i >= 0; i = hwloc_bitmap_next(bitmap.get(), i)) mask.push_back(i);
  return mask;
}

std::vector<hwloc_obj_t> touched(hwloc_obj_type_t type, Bitmap const& bitmap) {
  std::vector<hwloc_obj_t> objects;
  hwloc_obj_t object = nullptr;
  while ((object = hwloc_get_next_obj_covering_cpuset_by_type(topology(), bitmap.get(), type, object)) != nullptr)
    objects.push_back(object);
  return objects;
}

}  // namespace

std::string processor_name() {
  hwloc_obj_t package = hwloc_get_obj_by_type(topology(), HWLOC_OBJ_PACKAGE, 0);
  char const* const model = package != nullptr ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
  std::string const name = model != nullptr ? model : "CPU";
  return name.substr(0, name.find_last_not_of(' ') + 1);
}

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

std::vector<int> this_thread_mask() {
  Bitmap const bitmap = to_bitmap({});
  if (hwloc_get_cpubind(topology(), bitmap.get(), HWLOC_CPUBIND_THREAD) != 0)
    hwloc_bitmap_copy(bitmap.get(), hwloc_topology_get_allowed_cpuset(topology()));
  return to_mask(bitmap);
}

int usable_cores() {
  return static_cast<int>(
      hwloc_get_nbobjs_by_depth(topology(), hwloc_get_type_or_below_depth(topology(), HWLOC_OBJ_CORE)));
}

int cores_in(std::vector<int> const& mask) {
  auto const cores = touched(HWLOC_OBJ_CORE, to_bitmap({mask})).size();
  return static_cast<int>(cores > 0 ? cores : mask.size());
}

double cache_bytes(std::vector<std::vector<int>> const& masks) {
  for (auto const level : {HWLOC_OBJ_L4CACHE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L2CACHE}) {
    double bytes = 0;
    for (hwloc_obj_t cache : touched(level, to_bitmap(masks))) bytes += static_cast<double>(cache->attr->cache.size);
    if (bytes > 0) return bytes;
  }
  return 0;
}

double host_memory_bytes() {
  return static_cast<double>(hwloc_get_root_obj(topology())->total_memory);
}

std::vector<int> numa_nodes(std::vector<int> const& mask) {
  Bitmap const nodes = to_bitmap({});
  hwloc_cpuset_to_nodeset(topology(), to_bitmap({mask}).get(), nodes.get());
  return to_mask(nodes);
}

std::string processors_near(std::string bus_id) {
  std::transform(bus_id.begin(), bus_id.end(), bus_id.begin(), [](unsigned char c) { return std::tolower(c); });
  std::string list;
  std::ifstream("/sys/bus/pci/devices/" + bus_id + "/local_cpulist") >> list;
  return list;
}

std::vector<int> mask_from(std::string const& text) {
  Bitmap const bitmap = to_bitmap({});
  bool const valid = hwloc_bitmap_list_sscanf(bitmap.get(), text.c_str()) == 0 && hwloc_bitmap_weight(bitmap.get()) > 0;
  return valid ? to_mask(bitmap) : std::vector<int>();
}

std::string mask_text(std::vector<int> const& mask) {
  Bitmap const bitmap = to_bitmap({mask});
  std::string text(hwloc_bitmap_list_snprintf(nullptr, 0, bitmap.get()), ' ');
  hwloc_bitmap_list_snprintf(text.data(), text.size() + 1, bitmap.get());
  return text;
}

}  // namespace granary::runtime
