#pragma once

#include <stdexcept>

namespace granary {

/// The request is wrong. The message says what was found, where, and what is wanted.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The machine cannot do it: too little memory, no device, or an output that cannot be written.
struct ResourceError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace granary
