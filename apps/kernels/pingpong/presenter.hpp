#pragma once

#include "apps/text/presenter.hpp"

namespace granary::app {

Presenter const& pingpong_presenter();

}  // namespace granary::app
