#include "core/jacobi/detail/fused.hpp"

namespace granary::jacobi::detail {

template void sweep_fused<float, 2>(Exec const&, int, FusedPass<float> const&);
template void sweep_fused<double, 2>(Exec const&, int, FusedPass<double> const&);

}  // namespace granary::jacobi::detail
