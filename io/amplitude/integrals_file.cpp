#include "io/amplitude/integrals_file.hpp"

#include <fmt/format.h>

#include <map>

#include "io/text/text.hpp"

namespace granary::io::amptools {
namespace {

/// Lines do not matter, except to messages.
class WordReader {
 public:
  explicit WordReader(std::string path)
      : path_(std::move(path)), text_(with_plain_spaces(read_text(path_))), lines_(text_) {}

  bool done() {
    while (taken_ == words_.size()) {
      auto const line = lines_.next();
      if (!line) return true;
      words_ = split(*line, " \t\x1a");
      taken_ = 0;
    }
    return false;
  }

  /// `parse` returns nothing for a word that is not what is `wanted`.
  template <class Parse>
  auto next(char const* wanted, Parse const& parse) {
    if (done()) throw InputError(fmt::format("{}: the file ends where {} is wanted", path_, wanted));
    auto const word = words_[taken_++];
    auto const value = parse(word);
    if (!value)
      throw InputError(
          fmt::format("{}, line {}: found '{}', but {} is wanted", path_, lines_.number(), excerpt(word), wanted));
    return *value;
  }

 private:
  std::string path_, text_;
  Lines lines_;
  std::vector<std::string_view> words_;
  std::size_t taken_ = 0;
};

std::optional<double> finite(std::string_view word) {
  auto const value = parse_number(word);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<Index> positive(std::string_view word) {
  auto const value = parse_integer(word);
  return value > 0 ? value : std::nullopt;
}

std::optional<std::complex<double>> pair(std::string_view word) {
  if (!word.starts_with('(') || !word.ends_with(')')) return std::nullopt;
  auto const parts = split(word.substr(1, word.size() - 2), ",");
  if (parts.size() != 2 || !finite(parts[0]) || !finite(parts[1])) return std::nullopt;
  return std::complex(*finite(parts[0]), *finite(parts[1]));
}

}  // namespace

amplitude::Integrals read_integrals(std::string const& path, amplitude::Reaction const& reaction) {
  WordReader words(path);
  amplitude::Integrals integrals{words.next("the number of generated events", positive),
                                 words.next("the sum of the accepted weights", finite)};
  Index const count = words.next("the number of amplitudes", positive);
  std::map<std::string, Index> places;
  for (Index i = 0; i < count; ++i)
    places[words.next("a new name, as in reaction::sum::amplitude,", [&](std::string_view word) {
      std::string const name(word);
      return name.find("::") != std::string::npos && !places.contains(name) ? std::optional(name) : std::nullopt;
    })] = i;
  std::vector<Index> order;
  for (auto const& amplitude : reaction.amplitudes) {
    auto const found = places.find(reaction.name_of(amplitude));
    if (found == places.end()) throw InputError(path + ": it has no integrals of " + reaction.name_of(amplitude));
    order.push_back(found->second);
  }
  for (auto* const matrix : {&integrals.generated, &integrals.accepted}) {
    std::vector<std::complex<double>> all;
    while (std::ssize(all) < count * count) all.push_back(words.next("an integral such as (1.5,-0.2)", pair));
    for (Index const i : order)
      for (Index const j : order) matrix->push_back(all[i * count + j]);
  }
  if (!words.done()) words.next("the end of the file", [](auto) { return std::optional<int>(); });
  return integrals;
}

std::string integrals_text(amplitude::Reaction const& reaction, amplitude::Integrals const& integrals) {
  std::size_t const count = reaction.amplitudes.size();
  std::string text = fmt::format("{}\t{}\n{}\n", integrals.generated_events, integrals.accepted_weight, count);
  for (auto const& amplitude : reaction.amplitudes) text += reaction.name_of(amplitude) + '\n';
  for (auto const* const matrix : {&integrals.generated, &integrals.accepted})
    for (std::size_t i = 0; i < matrix->size(); ++i)
      text += fmt::format("({},{})\t{}", (*matrix)[i].real(), (*matrix)[i].imag(), (i + 1) % count == 0 ? "\n" : "");
  return text;
}

}  // namespace granary::io::amptools
