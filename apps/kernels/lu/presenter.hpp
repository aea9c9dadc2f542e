#pragma once

#include "apps/text/presenter.hpp"

namespace granary::app {

Presenter const& lu_presenter();

}  // namespace granary::app
