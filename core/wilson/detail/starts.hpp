// Gauge fields that are drawn instead of read. None depends on the ranks or the back end.
#pragma once

#include "core/wilson/detail/plain.hpp"
#include "core/wilson/host/links.hpp"

namespace granary::wilson {

void draw_links(Domain const& domain, Complex* links, Start const& start);

}  // namespace granary::wilson
