#pragma once

#include "apps/text/presenter.hpp"

namespace granary::app {

Presenter const& jacobi_presenter();

}  // namespace granary::app
