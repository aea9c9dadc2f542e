#include "io/amplitude/cfg_model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/text/text.hpp"

namespace granary::io::amptools {
namespace {

std::string joined(Line const& line, std::size_t first, std::size_t count) {
  return fmt::format("{}", fmt::join(std::span(line.words).subspan(first, count), "::"));
}

}  // namespace

ModelReader::ModelReader(std::vector<Line> const& lines, EventFiles& files)
    : factors_(lines, files, [this](Line const& line, std::string const& text) { return value(line, text); }) {
  auto const pass = [&](std::string const& keyword, void (ModelReader::*read)(Line const&)) {
    for (auto const& line : lines)
      if (line.keyword == keyword) (this->*read)(line);
  };
  pass("reaction", &ModelReader::read_reaction);
  pass("parameter", &ModelReader::read_parameter);
  pass("sum", &ModelReader::read_sum);
  pass("amplitude", &ModelReader::declare_amplitude);
  pass("constrain", &ModelReader::read_constrain);
  add_coefficients();
  pass("amplitude", &ModelReader::read_factor);
  pass("scale", &ModelReader::read_scale);
  pass("neg2lnlikcontrib", &ModelReader::read_penalty);
  pass("permute", &ModelReader::read_permute);
  pass("initialize", &ModelReader::read_initialize);
}

std::size_t ModelReader::reaction(Line const& line, std::size_t word) const {
  auto const found = reactions_.find(line.words[word]);
  if (found == reactions_.end()) line.fail(fmt::format("no `reaction` line declares '{}'", excerpt(line.words[word])));
  return found->second;
}

ModelReader::Place ModelReader::place_of(Line const& line, std::size_t word) const {
  auto const found = amplitudes_.find(joined(line, word, 3));
  if (found == amplitudes_.end())
    line.fail(fmt::format("no `amplitude` line declares '{}'", excerpt(joined(line, word, 3), 200)));
  return found->second;
}

void ModelReader::read_reaction(Line const& line) {
  std::vector const particles(line.words.begin() + 1, line.words.end());
  if (particles.size() > amplitude::most_particles)
    line.fail(fmt::format("a reaction has at most {} particles", amplitude::most_particles));
  if (reactions_.try_emplace(line.words[0], model_.reactions.size()).second)
    model_.reactions.push_back({line.words[0], particles});
  if (model_.reactions[reaction(line)].particles != particles)
    line.fail("this reaction was declared with other particles before");
}

// A later line replaces an earlier one, so that a seed file can be included.
void ModelReader::read_parameter(Line const& line) {
  auto& [parameter, prior, place] = declared_[line.words[0]] = {{line.words[0], line.number(1)}};
  auto const kind = line.words.size() > 2 ? lower_case(line.words[2]) : "floating";
  if (kind == "floating" || kind == "fixed") {
    line.require_words(2, 3);
    parameter.fixed = kind == "fixed";
    return;
  }
  if (kind != "bounded" && kind != "gaussian") line.refuse(2, "fixed, bounded or gaussian");
  line.require_words(5, 5);
  if (kind == "gaussian") {
    prior = {0, line.number(3), line.number(4)};
    if (prior->sigma <= 0) line.refuse(4, "a sigma above 0");
    return;
  }
  parameter.lower = line.number(3);
  parameter.upper = line.number(4);
  if (parameter.upper <= parameter.lower) line.refuse(4, "an upper limit above the lower one");
  if (parameter.value < parameter.lower || parameter.value > parameter.upper)
    line.refuse(1, "a start within the limits");
}

void ModelReader::read_sum(Line const& line) {
  auto const& name = model_.reactions[reaction(line)].name;
  for (std::size_t i = 1; i < line.words.size(); ++i) sums_.insert(name + "::" + line.words[i]);
}

void ModelReader::declare_amplitude(Line const& line) {
  auto& amplitudes = model_.reactions[reaction(line)].amplitudes;
  if (!sums_.contains(joined(line, 0, 2)))
    line.fail(fmt::format("no `sum` line declares '{}'", excerpt(joined(line, 0, 2), 200)));
  Place const place{reaction(line), amplitudes.size()};
  if (!amplitudes_.try_emplace(joined(line, 0, 3), place).second) return;
  amplitudes.push_back({line.words[1], line.words[2], {}});
  leaders_[place] = place;
}

ModelReader::Place ModelReader::leader(Place place) {
  while (leaders_[place] != place) place = leaders_[place] = leaders_[leaders_[place]];
  return place;
}

void ModelReader::read_constrain(Line const& line) {
  if (line.words.size() % 3 != 0) line.fail("each amplitude needs three names, as in reaction::sum::amplitude");
  for (std::size_t word = 3; word < line.words.size(); word += 3) {
    Place const a = leader(place_of(line));
    Place const b = leader(place_of(line, word));
    leaders_[std::max(a, b)] = std::min(a, b);
  }
}

void ModelReader::add_coefficients() {
  for (auto const& entry : leaders_) {
    Place const place = entry.first;
    if (leader(place) != place) {
      at(place).coefficient = at(leader(place)).coefficient;
      continue;
    }
    at(place).coefficient = static_cast<int>(model_.parameters.size());
    for (char const* part : {"_re", "_im"})
      model_.parameters.push_back({model_.reactions[place.first].name_of(at(place)) + part});
  }
}

std::optional<amplitude::Value> ModelReader::value(Line const& line, std::string const& text) {
  if (!text.starts_with('[') || !text.ends_with(']')) {
    auto const number = parse_number(text);
    return number && std::isfinite(*number) ? std::optional(amplitude::Value{*number}) : std::nullopt;
  }
  auto const found = declared_.find(text.substr(1, text.size() - 2));
  if (found == declared_.end()) line.fail(fmt::format("no `parameter` line declares {}", excerpt(text)));
  auto& [parameter, prior, place] = found->second;
  if (place < 0) {
    place = static_cast<int>(model_.parameters.size());
    model_.parameters.push_back(parameter);
    if (prior) model_.priors.push_back({place, prior->mean, prior->sigma});
  }
  return amplitude::Value{0, place};
}

void ModelReader::read_factor(Line const& line) {
  for (auto& factor : factors_.read(line, 3)) at(place_of(line)).factors.push_back(std::move(factor));
}

void ModelReader::read_penalty(Line const& line) {
  model_.penalties.push_back(factors_.read(line, 0).front());
}

void ModelReader::read_scale(Line const& line) {
  auto const scale = value(line, line.words[3]);
  if (!scale) line.refuse(3, "a number or a [parameter]");
  at(place_of(line)).scale = *scale;
}

void ModelReader::read_permute(Line const& line) {
  Index const particles = std::ssize(model_.reactions[reaction(line)].particles);
  line.require_words(3 + particles, 3 + particles);
  auto& order = at(place_of(line)).permutations.emplace_back();
  for (std::size_t word = 3; word < line.words.size(); ++word) {
    Index const particle = parse_integer(line.words[word]).value_or(-1);
    if (particle < 0 || particle >= particles || std::count(order.begin(), order.end(), particle) > 0)
      line.refuse(word, fmt::format("each particle from 0 to {} once", particles - 1));
    order.push_back(static_cast<int>(particle));
  }
}

// A later line sets the value anew, but leaves the coefficient real or fixed, unless its last word of two is
// `floating`.
void ModelReader::read_initialize(Line const& line) {
  auto& re = model_.parameters[at(place_of(line)).coefficient];
  auto& im = model_.parameters[at(place_of(line)).coefficient + 1];
  auto const form = lower_case(line.words[3]);
  if (form != "cartesian" && form != "polar") line.refuse(3, "cartesian or polar");
  double const x = line.number(4);
  double const y = line.number(5);
  re.value = form == "polar" ? x * std::cos(y) : x;
  im.value = form == "polar" ? x * std::sin(y) : y;
  bool real = im.fixed && !re.fixed;
  for (std::size_t word = 6; word < line.words.size(); ++word) {
    auto const option = lower_case(line.words[word]);
    if (option != "real" && option != "fixed" && option != "floating") line.refuse(word, "real or fixed");
    real = real || option == "real";
    re.fixed = re.fixed || option == "fixed";
    if (option == "floating" && word == 7) real = re.fixed = false;
  }
  if (real && y != 0) line.refuse(5, "0, since the coefficient is real,");
  im.fixed = real || re.fixed;
}

bool ModelReader::floats_unused(Line const& line) const {
  auto const& declared = declared_.at(line.words[0]);
  return declared.place < 0 && !declared.parameter.fixed;
}

void ModelReader::add_range(Line const& line, std::vector<amplitude::ParameterRange>& ranges) const {
  line.require_words(3, 3);
  auto const found = declared_.find(line.words[0]);
  if (found == declared_.end()) line.refuse(0, "the name of a parameter");
  auto const& parameter = found->second.parameter;
  double const low = line.number(1);
  double const high = line.number(2);
  if (low > high || low < parameter.lower || high > parameter.upper)
    line.fail("the range must ascend, and lie within the parameter's limits");
  if (found->second.place >= 0 && !parameter.fixed) ranges.push_back({found->second.place, low, high});
}

std::optional<amplitude::DensityMatrixPlaces> ModelReader::density_matrix(std::vector<Line> const& lines) const {
  amplitude::DensityMatrixPlaces places{};
  std::size_t count = 0;
  for (auto const& line : lines) {
    if (line.keyword != "parSDME") continue;
    auto const found = line.words.empty() ? declared_.end() : declared_.find(line.words[0]);
    if (found == declared_.end() || count == places.size()) return std::nullopt;
    places[count++] = found->second.parameter.fixed ? -1 : found->second.place;
  }
  return count == places.size() ? std::optional(places) : std::nullopt;
}

amplitude::Scan ModelReader::scan(Line const& line) const {
  constexpr int most_points = 100'000;
  line.require_words(4, 4);
  auto const found = declared_.find(line.words[0]);
  if (found == declared_.end() || found->second.place < 0)
    line.refuse(0, "the name of a parameter that the model uses");
  auto const& parameter = found->second.parameter;
  double const first = line.number(1);
  double const last = line.number(2);
  double const step = line.number(3);
  double const steps = (last - first) / step + 1e-9;  // rounding must not lose the last point
  if (!(steps >= 0 && steps < most_points))
    line.refuse(3, fmt::format("a step that leads from the first value to the last in at most {} points", most_points));
  auto const [low, high] = std::minmax(first, last);
  if (low < parameter.lower || high > parameter.upper) line.fail("the scan must lie within the parameter's limits");
  amplitude::Scan scan{found->second.place, {}};
  for (int k = 0; k <= static_cast<int>(steps); ++k) scan.values.push_back(std::clamp(first + k * step, low, high));
  return scan;
}

}  // namespace granary::io::amptools
