// A RUN block's model as a formula. Blocks that differ only in their maps get the same one, and share its kernel.
#pragma once

#include "core/musr/host/spectrum.hpp"

namespace granary::musr {

struct RunModel {
  fit::Naming naming;
  std::vector<std::string> phases;  ///< the parameters that feed a phase argument
};

/// Beside a .msr file, it defines that file's user functions unless another is named.
inline constexpr char const* usual_function_file = "user-functions.txt";

/// Throws InputError, showing how to define it, unless the setup has each userFcn of its theory.
void require_user_functions(Setup const& setup);

/// `constants` are the Spectrum's.
RunModel model_of(Setup const& setup, RunBlock const& run, fit::Constants const& constants);

/// The formula of a histogram's or an asymmetry's model with a number in the place of the theory; nothing for any
/// other.
std::optional<std::string> with_theory(std::string const& formula, int value);

}  // namespace granary::musr
