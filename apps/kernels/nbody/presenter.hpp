#pragma once

#include "apps/text/presenter.hpp"

namespace granary::app {

Presenter const& nbody_presenter();

}  // namespace granary::app
