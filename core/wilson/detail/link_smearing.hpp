// Gauge fields that are made from another: smeared or twisted.
#pragma once

#include <list>
#include <memory>

#include "core/runtime/host/context.hpp"
#include "core/wilson/detail/gauge.hpp"
#include "core/wilson/host/links.hpp"

namespace granary::wilson {

/// Makes the field of a recipe, and keeps the latest ones: a job uses one for its action and one for its smearing.
class GaugeFields {
 public:
  static constexpr std::size_t most_kept = 2;

  /// Collective.
  GaugeFields(Domain const& domain, Vector<Complex> const& links) : given_({}, domain, links) {}

  [[nodiscard]] Gauge const& given() const { return given_.gauge; }
  /// Collective. The result outlasts the next call, but not the one after that.
  Gauge const& of(runtime::Context const& context, LinkRecipe const& recipe);

 private:
  struct Made {
    Made(LinkRecipe by, Domain const& domain, Vector<Complex> made)
        : recipe(std::move(by)), links(std::move(made)), gauge(domain, links.data()) {}

    LinkRecipe recipe;
    Vector<Complex> links;
    Gauge gauge;
  };

  Made given_;
  std::list<Made> kept_;  ///< the latest first
};

}  // namespace granary::wilson
