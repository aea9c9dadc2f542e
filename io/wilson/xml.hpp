// Reading values from XML, with messages that name the line and the element.
#pragma once

#include <granary/error.hpp>
#include <granary/index.hpp>
#include <memory>
#include <optional>
#include <pugixml.hpp>
#include <string>
#include <vector>

namespace granary::io {

/// The input is sound, but asks for something that granary does not do.
struct Unsupported : InputError {
  using InputError::InputError;
};

/// An element; it keeps its document alive. Names match in any letter case. Failures throw InputError.
class Xml {
 public:
  /// The outermost element. `origin` begins each message.
  static Xml parse(std::string text, std::string origin);

  [[nodiscard]] std::string name() const { return node_.name(); }
  [[nodiscard]] pugi::xml_node node() const { return node_; }
  [[nodiscard]] Index line() const;
  /// As in "in.xml:12".
  [[nodiscard]] std::string place() const;
  /// Throws: "<place>: <this element> <what>".
  [[noreturn]] void fail(std::string const& what) const;
  /// The same, with Unsupported.
  [[noreturn]] void unsupported(std::string const& what) const;

  [[nodiscard]] std::vector<Xml> children() const;
  [[nodiscard]] std::vector<Xml> all(std::string const& child) const;
  /// A child that may be absent, but not repeated.
  [[nodiscard]] std::optional<Xml> find(std::string const& child) const;
  [[nodiscard]] Xml operator[](std::string const& child) const;

  /// The outermost elements within this one that have not been asked for by name.
  [[nodiscard]] std::vector<Xml> unread() const;
  /// Leaves all within this element out of `unread`.
  void dismiss() const;

  /// Without white space at either end.
  [[nodiscard]] std::string text() const;
  /// In capitals.
  [[nodiscard]] std::string keyword() const;
  /// Which of the `known` keywords it is; any other is Unsupported.
  std::size_t one_of(std::vector<std::string> const& known) const;
  [[nodiscard]] bool truth() const { return truths(1).front(); }
  [[nodiscard]] std::vector<bool> truths(std::size_t count) const;
  /// A finite one.
  [[nodiscard]] double number() const;
  [[nodiscard]] std::vector<double> numbers(std::size_t count) const;
  [[nodiscard]] double positive() const;
  [[nodiscard]] Index integer(Index least, Index most) const { return integers(1, least, most).front(); }
  [[nodiscard]] std::vector<Index> integers(std::size_t count, Index least, Index most) const;

 private:
  struct Document;
  Xml(std::shared_ptr<Document const> document, pugi::xml_node node) : document_(std::move(document)), node_(node) {}

  /// Exactly `count` words that `parse` takes. `wanted` describes them, with its verb.
  template <class Value, class Parse>
  std::vector<Value> words(std::size_t count, Parse const& parse, std::string const& wanted) const;

  std::shared_ptr<Document const> document_;
  pugi::xml_node node_;
};

}  // namespace granary::io
