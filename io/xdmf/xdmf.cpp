#include "io/xdmf/xdmf.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <fstream>
#include <pugixml.hpp>
#include <sstream>

namespace granary::io {
namespace {

constexpr char const* xdmf_mark = " Written by granary, which may replace this file unless this line is removed. ";

using XdmfAttributes = std::vector<std::pair<char const*, std::string>>;

pugi::xml_node add_element(pugi::xml_node parent, char const* name, XdmfAttributes const& attributes = {},
                           std::string const& text = "") {
  pugi::xml_node element = parent.append_child(name);
  for (auto const& [key, value] : attributes) element.append_attribute(key).set_value(value.c_str());
  if (!text.empty()) element.text().set(text.c_str());
  return element;
}

class XdmfDocument {
 public:
  explicit XdmfDocument(std::string const& hdf5_path)
      : file_(std::filesystem::path(hdf5_path).filename().string()),
        domain_(add_element(add_element(document_, "Xdmf", {{"Version", "2.0"}}), "Domain")) {
    document_.prepend_child(pugi::node_comment).set_value(xdmf_mark);
  }

  [[nodiscard]] pugi::xml_node domain() const { return domain_; }

  void add_dataset(pugi::xml_node parent, std::string const& name, std::string const& dimensions) const {
    add_element(parent, "DataItem",
                {{"Format", "HDF"}, {"NumberType", "Float"}, {"Precision", "8"}, {"Dimensions", dimensions}},
                fmt::format("{}:/{}", file_, name));
  }

  [[nodiscard]] std::string text() const {
    std::ostringstream stream;
    document_.save(stream, " ");
    return stream.str();
  }

 private:
  pugi::xml_document document_;
  std::string file_;
  pugi::xml_node domain_;
};

}  // namespace

std::string xdmf_path(std::string const& hdf5_path) {
  std::filesystem::path path(hdf5_path);
  return path.extension() == ".xdmf" ? hdf5_path + ".xdmf" : path.replace_extension(".xdmf").string();
}

bool is_own_xdmf(std::string const& path) {
  std::ifstream file(path);
  std::string line;
  for (int number = 0; number < 2; ++number) std::getline(file, line);
  return line.find(xdmf_mark) != std::string::npos;
}

bool is_xdmf_of(std::string const& path, std::string const& hdf5_path) {
  pugi::xml_document document;
  if (!is_own_xdmf(path) || !document.load_file(path.c_str())) return false;
  std::string_view const dataset = document.select_node("//DataItem[@Format='HDF']").node().text().get();
  return dataset.starts_with(std::filesystem::path(hdf5_path).filename().string() + ":/");
}

std::string grid_xdmf(std::string const& hdf5_path, std::vector<Index> const& shape,
                      std::vector<std::string> const& datasets) {
  XdmfDocument const xdmf(hdf5_path);
  // A 2-D grid is given as one plane of a 3-D one, since ParaView would otherwise lay it along y and z.
  auto const dimensions = fmt::format("{}{}", shape.size() == 2 ? "1 " : "", fmt::join(shape, " "));
  auto const grid = add_element(xdmf.domain(), "Grid", {{"Name", "grid"}, {"GridType", "Uniform"}});
  add_element(grid, "Topology", {{"TopologyType", "3DCoRectMesh"}, {"Dimensions", dimensions}});
  auto const geometry = add_element(grid, "Geometry", {{"GeometryType", "ORIGIN_DXDYDZ"}});
  for (char const* const values : {"0 0 0", "1 1 1"})
    add_element(geometry, "DataItem", {{"Format", "XML"}, {"Dimensions", "3"}}, values);
  for (auto const& name : datasets)
    xdmf.add_dataset(add_element(grid, "Attribute", {{"Name", name}, {"Center", "Node"}}), name, dimensions);
  return xdmf.text();
}

std::string snapshots_xdmf(std::string const& hdf5_path, Index bodies, std::span<double const> times) {
  XdmfDocument const xdmf(hdf5_path);
  auto const series = add_element(xdmf.domain(), "Grid",
                                  {{"Name", "bodies"}, {"GridType", "Collection"}, {"CollectionType", "Temporal"}});
  for (std::size_t snapshot = 0; snapshot < times.size(); ++snapshot) {
    auto const add_slab = [&](pugi::xml_node parent, char const* name) {
      auto const slab =
          add_element(parent, "DataItem", {{"ItemType", "HyperSlab"}, {"Dimensions", fmt::format("{} 3", bodies)}});
      add_element(slab, "DataItem", {{"Format", "XML"}, {"NumberType", "Int"}, {"Dimensions", "3 3"}},
                  fmt::format("{} 0 0 1 1 1 1 {} 3", snapshot, bodies));
      xdmf.add_dataset(slab, name, fmt::format("{} {} 3", times.size(), bodies));
    };
    auto const grid = add_element(series, "Grid", {{"Name", "bodies"}, {"GridType", "Uniform"}});
    add_element(grid, "Time", {{"Value", fmt::format("{}", times[snapshot])}});
    add_element(
        grid, "Topology",
        {{"TopologyType", "Polyvertex"}, {"NumberOfElements", std::to_string(bodies)}, {"NodesPerElement", "1"}});
    add_slab(add_element(grid, "Geometry", {{"GeometryType", "XYZ"}}), "snapshots/position");
    add_slab(add_element(grid, "Attribute", {{"Name", "velocity"}, {"AttributeType", "Vector"}, {"Center", "Node"}}),
             "snapshots/velocity");
    xdmf.add_dataset(add_element(grid, "Attribute", {{"Name", "mass"}, {"Center", "Node"}}), "mass",
                     std::to_string(bodies));
  }
  return xdmf.text();
}

}  // namespace granary::io
