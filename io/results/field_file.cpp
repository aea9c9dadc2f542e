#include "io/results/field_file.hpp"

#include <unistd.h>

#include <numeric>

#include "io/results/output_file.hpp"
#include "io/results/results.hpp"

namespace granary::io {
namespace {

using hdf5::Node;
using runtime::Ranks;

Index values_in(Field const& field, hdf5::Extents const& shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{hdf5::is_complex(field.element) ? 2 : 1}, std::multiplies());
}

void write_through_root(Ranks const& ranks, std::optional<Node> const& file, Field const& field) {
  std::optional<Node> dataset;
  std::vector<double> received;
  ranks.together([&] {
    if (!file) return;
    dataset = (*file)[field.name];
    dataset->write(field.values, field.slab_of(0));
    if (ranks.size() > 1) received.resize(field.values.size());
  });
  for (int rank = 1; rank < ranks.size(); ++rank) {
    if (ranks.rank() == rank) ranks.send(field.values, 0);
    ranks.together([&] {
      if (!file) return;
      auto const theirs = std::span(received).first(values_in(field, field.slab_of(rank).count));
      ranks.receive(theirs, rank);
      dataset->write(theirs, field.slab_of(rank));
    });
  }
}

void write_in_parallel(Ranks const& ranks, std::string const& temporary, std::string const& shown,
                       std::vector<Field> const& fields) {
  std::optional<Node> file;
  ranks.together([&] { file = Node::open_together(ranks.comm(), temporary, shown); });
  for (auto const& field : fields)
    ranks.together([&] { (*file)[field.name].write(field.values, field.slab_of(ranks.rank())); });
  ranks.together([&] { file->close(); });
}

}  // namespace

void write_output(Ranks const& ranks, std::string const& path, Output const& output) {
  std::optional<OutputFile> destination;
  std::optional<Node> file;
  ranks.together([&] {
    if (!ranks.is_root()) return;
    destination.emplace(path);
    file = Node::create(destination->path(), path);
    write_results(*file, output.results);
    if (output.save) output.save(*file);
    for (auto const& field : output.fields)
      static_cast<void>(file->add_dataset(field.name, field.shape, field.element));
    if (output.older) file->adopt(Node::open(*output.older));
  });

  auto const temporary = ranks.broadcast(destination ? destination->path() : "");
  bool const large = !output.fields.empty() && values_in(output.fields.front(), output.fields.front().shape) >= 1 << 18;
  bool const parallel =
      hdf5::is_parallel() && ranks.size() > 1 && large && ranks.max(access(temporary.c_str(), W_OK) == 0 ? 0 : 1) == 0;
  for (std::size_t k = 0; k < output.fields.size() && !parallel; ++k) write_through_root(ranks, file, output.fields[k]);
  ranks.together([&] {
    if (file) file->close();
    // A full disk must show here. In the midst of a collective write, MPI may lose the error or hang.
    if (file && parallel) destination->reserve();
  });
  if (parallel) write_in_parallel(ranks, temporary, path, output.fields);
  ranks.together([&] {
    if (destination) destination->commit();
  });
}

}  // namespace granary::io
