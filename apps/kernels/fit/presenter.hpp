#pragma once

#include "apps/text/presenter.hpp"

namespace granary::app {

Presenter const& fit_presenter();

}  // namespace granary::app
