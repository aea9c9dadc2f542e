#include "io/amplitude/cfg_factors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/amplitude/event_file.hpp"
#include "io/text/text.hpp"

namespace granary::io::amptools {
namespace {

/// Vec_ps_refl's arguments after the first five may be KEY=VALUE, in any order.
std::vector<std::string> in_positional_form(Line const& line, std::vector<std::string> const& words) {
  std::vector<std::string> const keys{"polAngle", "polFraction", "polFile", "polHist", "gHelicity"};
  std::vector<std::string> values(keys.size());
  std::vector<std::string> flags;
  for (auto const& word : std::span(words).subspan(5)) {
    auto const equals = word.find('=');
    auto const key = std::find(keys.begin(), keys.end(), word.substr(0, equals));
    if (equals == std::string::npos) {
      flags.push_back(word);
    } else if (key != keys.end()) {
      values[key - keys.begin()] = word.substr(equals + 1);
    } else {
      line.fail(
          fmt::format("Vec_ps_refl has no key as in '{}'; its keys are {}", excerpt(word), fmt::join(keys, ", ")));
    }
  }
  auto const radiative = std::find(flags.begin(), flags.end(), "omegagpi0");
  if ((radiative == flags.end()) != values[4].empty()) line.fail("omegagpi0 and gHelicity= go together");
  if (radiative != flags.end()) flags.insert(radiative + 1, values[4]);
  if (values[2].empty() != values[3].empty() ||
      (values[0].empty() ? !(values[1] + values[2]).empty() : values[1].empty() == values[2].empty()))
    line.fail("polAngle= goes with either polFraction= or both of polFile= and polHist=");
  std::vector<std::string> positional(words.begin(), words.begin() + 5);
  std::copy_if(values.begin(), values.begin() + 4, std::back_inserter(positional),
               [](auto const& value) { return !value.empty(); });
  positional.insert(positional.end(), flags.begin(), flags.end());
  return positional;
}

}  // namespace

fit::UserFunctions formulas_in(std::vector<Line> const& lines) {
  fit::UserFunctions formulas;
  auto const built_in = amplitude::class_names();
  for (auto const& line : lines) {
    if (line.keyword != "formula") continue;
    auto const text = fmt::format("{}", fmt::join(line.words, " "));
    if (text.find(';') != std::string::npos) line.fail("a `formula` line has one definition, and no semicolon");
    if (auto const name = line.about([&] { return formulas.add(text).name; }); built_in.contains(name))
      line.fail(name + " is a built-in class; give the formula another name");
  }
  return formulas;
}

std::vector<amplitude::Factor> FactorReader::read(Line const& line, std::size_t class_word) const {
  auto const& type = line.words[class_word];
  Words const words(line.words.begin() + static_cast<Index>(class_word) + 1, line.words.end());
  if (type == "Vec_ps_refl") return vector_pseudoscalar(line, words);
  if (type == amplitude::formula_class) return {formula(line, fmt::format("{}", fmt::join(words, " ")), {})};
  auto const* const defined = formulas_.function(type);
  if (defined == nullptr || defined->name != type) return {built_in(line, type, words)};
  if (words.size() != defined->arguments.size())
    line.fail(fmt::format("{} has {} arguments here, but its form is `{} {}`", type, words.size(), type,
                          fmt::join(defined->arguments, " ")));
  Words names;
  for (std::size_t k = 1; k <= words.size(); ++k) names.push_back(fmt::format("_{}", k));
  return {formula(line, fmt::format("{}({})", type, fmt::join(names, ", ")), words)};
}

amplitude::Factor FactorReader::built_in(Line const& line, std::string const& type, Words const& words) const {
  amplitude::Factor factor{type, {}, line.place};
  for (std::size_t k = 0; k < words.size(); ++k) {
    auto& argument = factor.arguments.emplace_back(amplitude::Argument{words[k], value_of_(line, words[k])});
    if (k > 0 && (words[k - 1].ends_with(".root") || words[k - 1].ends_with(".h5")))
      files_.read_histogram(line, words[k - 1], argument);
  }
  return factor;
}

// Each [name] in the text, and in the definitions that it needs, becomes one more argument.
amplitude::Factor FactorReader::formula(Line const& line, std::string const& text, Words const& words) const {
  amplitude::Factor factor{amplitude::formula_class, {{}}, line.place};
  auto const add_argument = [&](std::string const& word) { factor.arguments.push_back({word, value_of_(line, word)}); };
  for (auto const& word : words) add_argument(word);
  std::string whole = line.about([&] { return formulas_.appended_to(text); });
  for (auto open = whole.find('['); open != std::string::npos; open = whole.find('[', open + 1)) {
    auto const close = whole.find(']', open);
    if (close == std::string::npos) break;
    std::string const word = whole.substr(open, close + 1 - open);
    auto const is_word = [&](auto const& argument) { return argument.text == word; };
    auto const place =
        std::find_if(factor.arguments.begin(), factor.arguments.end(), is_word) - factor.arguments.begin();
    if (place == std::ssize(factor.arguments)) add_argument(word);
    whole.replace(open, word.size(), fmt::format("[_{}]", place));
  }
  factor.arguments.front().text = whole;
  return factor;
}

std::vector<amplitude::Factor> FactorReader::vector_pseudoscalar(Line const& line, Words words) const {
  constexpr char const* type = "Vec_ps_refl";
  auto const has_key = [](std::string const& word) { return word.find('=') != std::string::npos; };
  if (words.size() > 5 && std::any_of(words.begin() + 5, words.end(), has_key)) words = in_positional_form(line, words);
  if (words.size() == 8 && words.back() == "rad") words.pop_back();
  auto const is_value = [&](std::string const& word) { return value_of_(line, word).has_value(); };
  if (words.size() != 11 || !std::all_of(words.begin(), words.end(), is_value)) return {built_in(line, type, words)};
  // Until 2023 the class had the factor of OmegaDalitz within it.
  Words const dalitz(words.begin() + 7, words.end());
  words.resize(7);
  words.emplace_back("omega3pi");
  return {built_in(line, type, words), built_in(line, "OmegaDalitz", dalitz)};
}

}  // namespace granary::io::amptools
