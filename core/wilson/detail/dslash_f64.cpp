#include "core/wilson/detail/dslash_launch.hpp"

template class granary::wilson::Dslash<double>;
