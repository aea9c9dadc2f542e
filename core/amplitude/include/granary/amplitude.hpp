// Fits an amplitude model to events by their extended likelihood, with exact derivatives.
#pragma once

#include <granary/amplitude_model.hpp>
#include <granary/views.hpp>

namespace granary::amplitude {

struct Events {
  Vector<double const> p4 = {};      ///< E, px, py and pz of each particle of each event, in GeV
  Vector<double const> weight = {};  ///< empty for 1
};

/// Of one reaction. If it has `integrals`, those take the place of `accepted` and `generated_events`.
struct Samples {
  Events data;
  Events accepted;
  Index generated_events = 0;
  Events background = {};
};

/// On this rank alone. The result's vectors follow the order of the model's parameters, and its
/// `minimum` is -2 ln L.
minimize::Result fit(Exec const& exec, Model const& model, std::vector<Samples> const& reactions,
                     int max_evaluations = 10000);

}  // namespace granary::amplitude
