#include "core/amplitude/detail/bound_factor.hpp"

#include <new>

#include "core/amplitude/detail/formula.hpp"
#include "core/amplitude/detail/traits.hpp"

namespace granary::amplitude::detail {
namespace {

template <class Class>
void construct(Factor const& factor, int particles, BoundFactor& shape) {
  static_assert(sizeof(Class) <= sizeof(Object::bytes) && std::is_trivially_copyable_v<Class>);
  Arguments arguments(factor, Class::usage, particles, shape);
  new (shape.object.bytes) Class(arguments);
  if (!arguments.done()) arguments.fail(factor.type + " has too many arguments");
  shape.columns = Kept<Class>::columns;
  if constexpr (HasParameters<Class>) shape.parameters = Class::parameters;
}

template <class... Class>
BoundFactor make_one_of(List<Class...> /*classes*/, Factor const& factor, int particles) {
  BoundFactor shape;
  shape.object.kind = find_class(factor, class_usages());
  void (*const constructors[])(Factor const&, int, BoundFactor&) = {construct<Class>...};
  constructors[shape.object.kind](factor, particles, shape);
  return shape;
}

template <class... Class>
std::vector<std::string> usages_of(List<Class...> /*classes*/) {
  return {Class::usage...};
}

struct Evaluate {
  Event event;
  double const* values;
  Complex<V>* result;

  template <class Class>
  KOKKOS_INLINE_FUNCTION void operator()(Class const& object) const {
    if constexpr (HasParameters<Class>) {
      auto const z = evaluate(object, keep(object, event), values);
      *result = {z.re.value, z.im.value};
    } else {
      *result = object(event);
    }
  }
};

}  // namespace

std::vector<std::string> class_usages() {
  return usages_of(Classes());
}

BoundFactor bind_factor(Factor const& factor, int particles) {
  if (factor.type == formula_class) return bind_formula(factor, particles);
  return make_one_of(Classes(), factor, particles);
}

std::complex<double> value_of(BoundFactor const& shape, std::span<double const> p4, Ordering ordering,
                              std::span<double const> parameters) {
  std::vector<double> values(shape.values.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = shape.values[i].at(parameters);
  Complex<V> result{};
  Event const event{p4.data(), static_cast<int>(p4.size() / 4), 0, 0, ordering, shape.table.data()};
  if (shape.formula) {
    std::vector<double> quantities;
    for (auto const& quantity : shape.formula->quantities) {
      auto const [e, p] = value_of(quantity, event);
      for (V const part : {e, p.x, p.y, p.z}) quantities.push_back(runtime::lane(part, 0));
    }
    auto const all = shape.formula->graph.evaluate(values, quantities);
    return {all[shape.formula->outputs[0]], all[shape.formula->outputs[1]]};
  }
  visit(shape.object, Evaluate{event, values.data(), &result}, Classes());
  return {runtime::lane(result.re, 0), runtime::lane(result.im, 0)};
}

}  // namespace granary::amplitude::detail
