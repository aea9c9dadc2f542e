#pragma once

#include "core/fit/host/user_functions.hpp"

namespace granary::io {

/// Lines such as `Bell(s) = exp(-(s*x)^2/2)`. A line without = goes on with the one before, and # begins a comment.
/// Each function is checked. Errors name the line, but not the file.
fit::UserFunctions parse_functions(std::string_view text);

fit::UserFunctions read_functions(std::string const& path);

}  // namespace granary::io
