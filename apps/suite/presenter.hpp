// How the answers of `run` and `sweep` are shown.
#pragma once

#include "apps/text/presenter.hpp"

namespace granary::app {

Presenter const& suite_presenter();

}  // namespace granary::app
