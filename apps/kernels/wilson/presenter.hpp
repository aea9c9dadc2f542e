#pragma once

#include "apps/text/presenter.hpp"

namespace granary::app {

Presenter const& wilson_presenter();

}  // namespace granary::app
