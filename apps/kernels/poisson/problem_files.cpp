#include "apps/kernels/poisson/problem_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/npy/npy.hpp"
#include "io/results/input_file.hpp"
#include "io/results/output_file.hpp"
#include "io/text/text.hpp"

namespace granary::app {

io::hdf5::Slab block_slab(poisson::Domain const& domain, int rank) {
  auto const block = domain.as_block(domain.block(rank));
  return {{block.start.rbegin(), block.start.rend()}, {block.extents.rbegin(), block.extents.rend()}};
}

ProblemFiles::ProblemFiles(std::optional<std::string> const& input, std::map<std::string, std::string> const& others) {
  for (auto const& [name, path] : others) fields_.emplace(name, io::GridField(path, name));
  if (input && io::is_npy(*input)) {
    fields_.emplace("u", io::GridField(*input, "u"));
  } else if (input) {
    auto const file = io::open_input(*input);
    for (char const* const name : {"u", "f", "k", "fixed"})
      if (!fields_.contains(name) && (file.has(name) || (name[0] == 'u' && !file.has("f") && !others.contains("f"))))
        fields_.emplace(name, io::GridField(*input, name));
  }
  if (!fields_.contains("u") && !fields_.contains("f"))
    throw InputError("without held values (-i) or sources (--f), the solution is 0 everywhere; give one of them");
  auto const& first = fields_.rbegin()->second;
  for (auto const& [name, field] : fields_)
    if (field.shape() != first.shape())
      throw InputError(fmt::format("{} has shape {}, but {} is wanted, to match {}", field.name(),
                                   io::hdf5::shape_text(field.shape()), io::hdf5::shape_text(first.shape()),
                                   first.name()));
}

std::vector<Index> ProblemFiles::extents() const {
  auto const& shape = fields_.begin()->second.shape();
  return {shape.rbegin(), shape.rend()};
}

bool ProblemFiles::takes_from(std::string const& field, std::string const& path) const {
  return fields_.contains(field) && io::same_file(fields_.at(field).path(), path);
}

poisson::HostFields ProblemFiles::read(runtime::Context const& context, poisson::Domain const& domain) const {
  poisson::require_memory(context, domain, {fields_.contains("f"), false, fields_.contains("fixed")});
  auto const own = block_slab(domain, context.ranks.rank());
  auto const read_field = [&](char const* name) {
    return fields_.contains(name) ? fields_.at(name).read(own) : std::vector<double>();
  };
  poisson::HostFields fields{.k = read_field("k")};
  for (double const mark : read_field("fixed")) fields.fixed.push_back(mark != 0 ? 1 : 0);
  fields.f = read_field("f");
  fields.u = read_field("u");
  fields.u.resize(domain.block(context.ranks.rank()).cells());
  return fields;
}

std::vector<Index> extents_of_arrays(io::GivenArrays const& arrays) {
  if (!arrays.has("u") && !arrays.has("f"))
    throw InputError("without held values (u) or sources (f), the solution is 0 everywhere; give one of them");
  std::string const first = arrays.has("u") ? "u" : "f";
  auto const shape = arrays[first].shape();
  if (shape.size() != 2 && shape.size() != 3)
    arrays[first].fail(fmt::format("has shape {}, but two or three axes are wanted", io::hdf5::shape_text(shape)));
  for (auto const& name : arrays.children()) arrays[name].require_shape(shape, "to match " + first);
  return {shape.rbegin(), shape.rend()};
}

poisson::DeviceFields fields_of_arrays(runtime::Context const& context, poisson::Domain const& domain,
                                       io::GivenArrays const& arrays) {
  poisson::require_memory(context, domain, {arrays.has("f"), false, arrays.has("fixed")}, runtime::Place::device);
  auto const field = [&](char const* name, bool is_only_read) {
    return arrays.has(name) ? arrays[name].array().on_device({.may_be_lent = is_only_read}) : runtime::SharedArray();
  };
  return {field("u", false), field("f", true), field("k", true), field("fixed", true)};
}

void require_memory_for_conductivity(runtime::Context const& context, poisson::Domain const& domain,
                                     poisson::HostFields const& fields) {
  std::array extremes{0.0, -std::numeric_limits<double>::infinity()};
  for (double const k : fields.k) extremes = {std::max(extremes[0], k), std::max(extremes[1], -k)};
  context.ranks.max(extremes);
  if (extremes[0] <= -extremes[1]) return;
  context.ranks.together([&] {
    poisson::require_memory(context, domain, {!fields.f.empty(), true, !fields.fixed.empty()});
  });
}

}  // namespace granary::app
