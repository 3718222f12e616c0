#pragma once

#include <string>
#include <vector>

#include "base/text.hpp"

namespace ablab {

constexpr size_t k_max_document_bytes = size_t{1} << 20U;

/// A YAML value that knows where it was written. Accessors throw InputError on the wrong shape.
struct Node {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  /// The text as written, so that commit ids such as 0123456 and 1234e56 are not read as numbers.
  std::string scalar;
  bool quoted = false;
  /// The values of a list or a map.
  std::vector<Node> items;
  /// Its key in the enclosing map, and the dotted path from the root.
  std::string key;
  std::string path;
  /// Where the value was written: "file:line", or the --set option that gave it.
  std::string origin;

  /// These build nodes for output. Empty input gives a null node, except in of_quoted().
  static Node of_text(const std::string& text);
  static Node of_quoted(const std::string& text);
  static Node of_texts(const Strings& texts);
  static Node of_list(std::vector<Node> nodes);
  /// Makes this a map, and adds an entry.
  void add(const std::string& name, Node value);

  bool operator==(const Node&) const = default;

  [[noreturn]] void fail(const std::string& message) const;

  const std::string& text() const;
  /// A single value counts as a list of one.
  std::vector<Node> list() const;
  Strings texts() const;
  /// An empty value counts as an empty map.
  const std::vector<Node>& entries() const;
  /// The entries of the map under the key `name`; none if the key is missing.
  std::vector<Node> entries_of(const std::string& name) const;
  /// Throws unless this is a map whose keys are all in `valid`.
  void expect_keys(const Strings& valid) const;
  const Node* find(const std::string& name) const;
  /// The entry with this key. If there is none, returns this node, so errors still have a location.
  const Node& at(const std::string& name) const;
  const Node& require(const std::string& name, const std::string& example) const;
};

/// Parses one YAML document, with aliases and merge keys resolved. Refuses repeated keys.
Node parse_document(const std::string& text, const std::string& file_name);

/// Writes YAML that parses to the same value, without a final line break.
std::string write_document(const Node& root);

/// Applies "dotted.key=YAML". A number selects an item of a list; null removes the key.
void apply_override(Node& root, const std::string& assignment);

}  // namespace ablab
