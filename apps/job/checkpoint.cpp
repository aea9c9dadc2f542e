#include "apps/job/checkpoint.hpp"

#include <fmt/format.h>

#include "io/results/results.hpp"
#include "io/text/text.hpp"

namespace granary::app {

using io::hdf5::Node;

Node Checkpoint::write(Node const& file) const {
  Node group = file.add_group("checkpoint");
  group.set_text("command", command);
  group.set_integer("done", done);
  group.set_integer("remaining", remaining);
  group.set_text("precision", name_of(precision));
  group.set_integer("every_steps", interval.steps);
  group.set_number("every_seconds", interval.seconds);
  return group;
}

Checkpoint Checkpoint::read(std::string const& path, std::string const& command) {
  Node const file = io::open_input(path);
  if (!io::is_output(file) || !file.has("checkpoint") || file["checkpoint"].text("command") != command)
    file.fail(fmt::format("is no checkpoint of `granary {}`; to start from its state, use -i", command));
  if (auto const changed = io::changed_datasets(path); !changed.empty())
    throw InputError(
        fmt::format("{}: {} is damaged or was edited, so this is no longer the run that was begun. If you "
                    "changed it yourself, start from it with -i.",
                    path, io::excerpt(changed.front())));
  Node const group = file["checkpoint"];
  auto const count = [&](char const* name) {
    double const value = group.number(name);
    if (!(value >= 0 && value <= 0x1p61))
      group.fail(fmt::format("has {} = {}, which is no number of steps", name, value));
    return static_cast<Index>(value);
  };
  return {command,
          count("done"),
          count("remaining"),
          group.text("precision") == "f32" ? runtime::Precision::f32 : runtime::Precision::f64,
          {count("every_steps"), group.number("every_seconds")}};
}

std::optional<double> checkpoint_number(Node const& file, char const* name) {
  if (!file.has("checkpoint") || !file["checkpoint"].has_attribute(name)) return std::nullopt;
  return file["checkpoint"].number(name);
}

}  // namespace granary::app
