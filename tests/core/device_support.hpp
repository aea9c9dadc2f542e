#pragma once

#include "core/runtime/device/launch.hpp"
#include "tests/support.hpp"

namespace granary::test {

template <class T>
Vector<T> on_device(std::vector<double> const& values) {
  return runtime::to_device(Exec(), "granary::test::values", std::vector<T>(values.begin(), values.end()));
}

template <class View>
std::vector<double> on_host(View const& view) {
  auto const values = runtime::to_host(Exec(), view);
  return {values.begin(), values.end()};
}

template <class T>
void overwrite(T* place, double value) {
  auto const converted = static_cast<T>(value);
  runtime::upload<T>(Exec(), {&converted, 1}, place);
}

template <class T>
double value_at(T const* place) {
  T value;
  runtime::download<T>(Exec(), place, {&value, 1});
  return value;
}

template <class T>
inline constexpr double epsilon = std::numeric_limits<T>::epsilon();

}  // namespace granary::test
