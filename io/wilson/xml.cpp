#include "io/wilson/xml.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "io/text/text.hpp"

namespace granary::io {
namespace {

constexpr int deepest = 100;

struct DepthLimit : pugi::xml_tree_walker {
  bool for_each(pugi::xml_node& /*node*/) override { return depth() < deepest; }
};

}  // namespace

struct Xml::Document {
  std::string origin;
  std::vector<std::ptrdiff_t> line_starts;
  pugi::xml_document tree;
  mutable std::set<pugi::xml_node> asked_for, dismissed;

  [[nodiscard]] Index line(std::ptrdiff_t offset) const {
    return std::max<Index>(std::upper_bound(line_starts.begin(), line_starts.end(), offset) - line_starts.begin(), 1);
  }
  [[nodiscard]] std::string place(std::ptrdiff_t offset) const { return fmt::format("{}:{}", origin, line(offset)); }
};

Xml Xml::parse(std::string text, std::string origin) {
  auto const document = std::make_shared<Document>();
  document->origin = std::move(origin);
  text = with_plain_spaces(text);
  Lines lines(text);
  while (auto const line = lines.next()) document->line_starts.push_back(line->data() - text.data());
  auto const parsed = document->tree.load_buffer(text.data(), text.size());
  if (!parsed)
    throw InputError(fmt::format("{}: this is not well-formed XML: {}", document->place(parsed.offset),
                                 lower_case(parsed.description())));
  if (DepthLimit limit; !document->tree.traverse(limit))
    throw InputError(fmt::format("{}: elements are nested more than {} deep", document->origin, deepest));
  Xml root(document, document->tree.document_element());
  if (auto const second = root.node_.next_sibling(); second.type() == pugi::node_element)
    Xml(document, second)
        .fail(fmt::format("comes after the end of <{}>, which must hold everything", excerpt(root.name())));
  return root;
}

Index Xml::line() const {
  return document_->line(node_.offset_debug());
}

std::string Xml::place() const {
  return document_->place(node_.offset_debug());
}

void Xml::fail(std::string const& what) const {
  throw InputError(fmt::format("{}: <{}> {}", place(), excerpt(name()), what));
}

void Xml::unsupported(std::string const& what) const {
  throw Unsupported(fmt::format("{}: <{}> {}", place(), excerpt(name()), what));
}

std::vector<Xml> Xml::children() const {
  std::vector<Xml> found;
  for (auto const node : node_.children())
    if (node.type() == pugi::node_element) found.push_back({document_, node});
  return found;
}

std::vector<Xml> Xml::all(std::string const& child) const {
  std::vector<Xml> found;
  for (auto const node : node_.children())
    if (lower_case(node.name()) == lower_case(child)) found.push_back({document_, node});
  for (Xml const& element : found) document_->asked_for.insert(element.node_);
  return found;
}

std::optional<Xml> Xml::find(std::string const& child) const {
  auto const found = all(child);
  if (found.size() > 1) found[1].fail(fmt::format("is given twice in <{}>", name()));
  return found.empty() ? std::nullopt : std::optional(found.front());
}

Xml Xml::operator[](std::string const& child) const {
  auto const found = find(child);
  if (!found) fail(fmt::format("lacks <{}>", child));
  return *found;
}

std::vector<Xml> Xml::unread() const {
  std::vector<Xml> found;
  if (document_->dismissed.contains(node_)) return found;
  for (Xml const& child : children()) {
    auto const within = document_->asked_for.contains(child.node_) ? child.unread() : std::vector{child};
    found.insert(found.end(), within.begin(), within.end());
  }
  return found;
}

void Xml::dismiss() const {
  document_->dismissed.insert(node_);
}

std::string Xml::text() const {
  // A comment cuts the text into pieces.
  std::string whole;
  for (auto const piece : node_.children()) whole += piece.value();
  std::replace(whole.begin(), whole.end(), '\n', ' ');
  return std::string(trimmed(whole));
}

std::string Xml::keyword() const {
  return upper_case(text());
}

std::size_t Xml::one_of(std::vector<std::string> const& known) const {
  auto const found = std::find(known.begin(), known.end(), keyword());
  if (found == known.end())
    unsupported(fmt::format("is '{}', which granary does not do; it has {}", excerpt(text()), fmt::join(known, ", ")));
  return found - known.begin();
}

template <class Value, class Parse>
std::vector<Value> Xml::words(std::size_t count, Parse const& parse, std::string const& wanted) const {
  std::string const whole = text();
  auto const all = split(whole, count > 1 ? " \t,;" : "");
  std::vector<Value> values;
  for (auto const word : all)
    if (std::optional<Value> const value = parse(word)) values.push_back(*value);
  if (all.size() != count || values.size() != count)
    fail(fmt::format("is '{}', but {} wanted", excerpt(whole), wanted));
  return values;
}

std::vector<bool> Xml::truths(std::size_t count) const {
  auto const parse = [](std::string_view word) -> std::optional<bool> {
    if (upper_case(word) == "TRUE" || word == "1") return true;
    if (upper_case(word) == "FALSE" || word == "0") return false;
    return std::nullopt;
  };
  return words<bool>(count, parse, count == 1 ? "true or false is" : fmt::format("{} of true or false are", count));
}

std::vector<double> Xml::numbers(std::size_t count) const {
  auto const parse = [](std::string_view word) {
    auto const value = parse_number(word);
    return value && std::isfinite(*value) ? value : std::nullopt;
  };
  return words<double>(count, parse,
                       count == 1 ? "a number such as 0.125 is" : fmt::format("{} numbers such as 0.125 are", count));
}

double Xml::number() const {
  return numbers(1).front();
}

double Xml::positive() const {
  if (!(number() > 0)) fail(fmt::format("is {}, but a positive number is wanted", excerpt(text())));
  return number();
}

std::vector<Index> Xml::integers(std::size_t count, Index least, Index most) const {
  auto const parse = [&](std::string_view word) {
    auto const value = parse_integer(word);
    return value && *value >= least && *value <= most ? value : std::nullopt;
  };
  return words<Index>(
      count, parse,
      fmt::format("{} from {} to {} {}", count == 1 ? "a whole number" : fmt::format("{} whole numbers", count), least,
                  most, count == 1 ? "is" : "are"));
}

}  // namespace granary::io
