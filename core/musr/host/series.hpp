// Runs that are all fitted with one .msr file's model, one after the other or all at once.
#pragma once

#include "core/musr/host/commands.hpp"

namespace granary::musr {

/// Whether another run may start from it.
bool is_sound(Fit const& fit);

/// It finds the same minimum, at less cost.
Setup without_minos(Setup setup);

/// Carries out the commands from whichever start ends best: the `earlier` values, such as those of the run before, or
/// the setup's own. Those of fixed parameters are always its own, and `earlier` may be empty.
///
/// A frequency that has moved by more than its line's width leaves both starts in a false minimum. So they are also
/// fitted to the earliest times alone, where the minimum is wide, and then to longer and longer ranges.
Fit fit_from_best_start(runtime::Context const& context, Setup const& setup, std::vector<Spectrum> const& spectra,
                        std::vector<double> const& earlier);

/// One setup with the RUN blocks of all, in which the parameters of one name are one. They must differ only in their
/// data files and in the names of some parameters.
Setup joined_setup(std::vector<Setup> const& setups);

/// What a fit of that setup found for the blocks of `own`, which begin at `first_block`. Its statistic is theirs alone.
Fit part_of_joined_fit(Fit const& joined, Setup const& own, std::size_t first_block);

}  // namespace granary::musr
