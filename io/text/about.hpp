#pragma once

#include <granary/error.hpp>
#include <string>

namespace granary::io {

/// Runs `work`, and puts the name of what it reads before the message of any InputError.
template <class Work>
auto about(std::string const& name, Work const& work) {
  try {
    return work();
  } catch (InputError const& error) {
    throw InputError(name + ": " + error.what());
  }
}

}  // namespace granary::io
