#pragma once

#include "apps/text/presenter.hpp"

namespace granary::app {

Presenter const& amplitude_presenter();

}  // namespace granary::app
