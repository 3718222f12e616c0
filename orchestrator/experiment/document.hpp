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
  /// A scalar as written, so that 0123456 and 1234e56 stay commit ids.
  std::string scalar;
  bool quoted = false;
  /// The values of a list or a map.
  std::vector<Node> items;
  /// Its key in the enclosing map, and the dotted path from the root.
  std::string key;
  std::string path;
  /// "file:line", or the --set that gave it.
  std::string origin;

  [[noreturn]] void fail(const std::string& message) const;

  const std::string& text() const;
  /// A single value counts as a list of one.
  std::vector<Node> list() const;
  Strings texts() const;
  /// An empty value counts as an empty map.
  const std::vector<Node>& entries() const;
  /// Requires a map with none but these keys.
  void expect_keys(const Strings& valid) const;
  const Node* find(const std::string& name) const;
  const Node& require(const std::string& name, const std::string& example) const;
};

/// Parses one YAML document, with aliases and merge keys resolved. Refuses repeated keys.
Node parse_document(const std::string& text, const std::string& file_name);

/// Applies "dotted.key=YAML". A number selects an item of a list; null removes the key.
void apply_override(Node& root, const std::string& assignment);

}  // namespace ablab
