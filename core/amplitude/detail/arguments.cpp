#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/amplitude/detail/bound_factor.hpp"

namespace granary::amplitude::detail {
namespace {

[[noreturn]] void refuse(Factor const& factor, std::string const& why) {
  throw InputError(factor.place.empty() ? why : factor.place + ": " + why);
}

}  // namespace

void Arguments::fail(std::string const& why) const {
  refuse(factor_, fmt::format("{}. The form is `{}`.", why, usage_));
}

void Arguments::refuse_latest(std::string const& wanted) const {
  fail(fmt::format("argument {} of {} is '{:.60}', but {} is wanted", taken_, factor_.type,
                   factor_.arguments[taken_ - 1].text, wanted));
}

Argument const& Arguments::next() {
  if (done()) fail(fmt::format("{} needs more than these {} arguments", factor_.type, taken_));
  return factor_.arguments[taken_++];
}

Arguments& Arguments::skip() {
  next();
  return *this;
}

Arguments& Arguments::parameters(int count) {
  for (int i = 0; i < count; ++i) {
    auto const& value = next().value;
    if (!value) refuse_latest("a number or a [parameter]");
    shape_.values.push_back(*value);
  }
  return *this;
}

Arguments& Arguments::guard() {
  shape_.values.push_back({0});
  shape_.has_guard = true;
  return *this;
}

double Arguments::number(double least, double most) {
  auto const& value = next().value;
  if (!value || value->parameter >= 0) refuse_latest("a number");
  if (value->number < least) refuse_latest(fmt::format("at least {}", least));
  if (value->number > most) refuse_latest(fmt::format("at most {}", most));
  return value->number;
}

int Arguments::integer(int least, int most) {
  double const value = number();
  if (value != std::trunc(value) || value < least || value > most)
    refuse_latest(fmt::format("a whole number from {} to {}", least, most));
  return static_cast<int>(value);
}

int Arguments::sign() {
  double const value = number();
  if (std::abs(value) != 1) refuse_latest("+1 or -1");
  return static_cast<int>(value);
}

int Arguments::particle(int first) {
  return integer(first, first + particles_ - 1) - first;
}

Particles Arguments::particles() {
  Particles found = 0;
  for (char const digit : next().text) {
    int const slot = digit - '0';
    if (slot < 0 || slot >= particles_ || (found >> slot & 1) != 0)
      refuse_latest(fmt::format("a row of different digits from 0 to {}", particles_ - 1));
    found |= 1U << slot;
  }
  if (found == 0) refuse_latest("a row of digits");
  return found;
}

int Arguments::choice(std::vector<std::string> const& words) {
  auto const found = std::find(words.begin(), words.end(), next().text);
  if (found == words.end()) refuse_latest(fmt::format("{}", fmt::join(words, " or ")));
  return static_cast<int>(found - words.begin());
}

Histogram Arguments::histogram() {
  Argument const& given = skip().next();
  if (given.contents.empty() || given.edges.size() != given.contents.size() + 1)
    refuse_latest("a histogram in the .root or .h5 file before it");
  shape_.table = given.edges;
  shape_.table.insert(shape_.table.end(), given.contents.begin(), given.contents.end());
  return {static_cast<int>(given.contents.size())};
}

void Arguments::require_particles(int least, std::string const& which) const {
  if (particles_ < least)
    refuse(factor_, fmt::format("{} needs {}, but the reaction has {} particles", factor_.type, which, particles_));
}

int find_class(Factor const& factor, std::vector<std::string> const& usages) {
  std::vector<std::string> forms;
  int found = -1;
  for (int kind = 0; kind < std::ssize(usages); ++kind) {
    auto const& usage = usages[kind];
    if (usage.substr(0, usage.find(' ')) != factor.type) continue;
    if (std::count(usage.begin(), usage.end(), ' ') == std::ssize(factor.arguments)) return kind;
    forms.push_back(usage);
    found = kind;
  }
  if (forms.empty())
    refuse(factor, fmt::format("there is no amplitude class '{:.60}'; they are {}", factor.type,
                               fmt::join(class_names(), ", ")));
  if (forms.size() > 1)
    refuse(factor, fmt::format("{} has {} arguments here, but its forms are `{}`", factor.type, factor.arguments.size(),
                               fmt::join(forms, "` and `")));
  return found;
}

}  // namespace granary::amplitude::detail
