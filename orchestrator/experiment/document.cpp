#include "experiment/document.hpp"

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <functional>
#include <sstream>
#include <utility>

#include "base/error.hpp"

namespace ablab {
namespace {

/// Limits on the tree after YAML aliases are expanded. Aliases can make a small file endless.
constexpr size_t k_max_values = 20000;
constexpr size_t k_max_depth = 16;

std::string child_path(const std::string& parent, const std::string& key) {
  return parent.empty() ? key : fmt::format("{}.{}", parent, key);
}

/// Stops yaml-cpp from looping. On a stray comma, it would otherwise produce empty documents until
/// memory runs out.
class StallGuard : public YAML::EventHandler {
public:
  static void check(const std::string& text) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    for (StallGuard guard; parser.HandleNextDocument(guard);) {
    }
  }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(m_start, mark.pos) == mark.pos) {
      throw YAML::ParserException(mark, "a stray character");
    }
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t,
                const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                       YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                  YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

private:
  int m_start = -1;
};

class Converter {
public:
  explicit Converter(std::function<std::string(int line)> origin) : m_origin(std::move(origin)) {}

  Node parse(const std::string& text, const std::string& path) {
    std::vector<YAML::Node> documents;
    try {
      StallGuard::check(text);
      documents = YAML::LoadAll(text);
    } catch (const YAML::DeepRecursion&) {
      throw InputError(
          fmt::format("{}: more than {} levels. Look for brackets that are not closed.",
                      m_origin(1), k_max_depth));
    } catch (const YAML::Exception& error) {
      throw InputError(
          fmt::format("{}: not valid YAML: {}. Use plain spaces, not tabs, and quote values that "
                      "hold {{, [, : or #.",
                      m_origin(error.mark.line + 1), printable(error.msg)));
    }
    std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
    if (documents.size() > 1) {
      throw InputError(
          fmt::format("{}: a second YAML document. Keep one experiment to a file, and quote values "
                      "that hold braces.",
                      m_origin(documents[1].Mark().line + 1)));
    }
    if (documents.empty()) {
      return {.path = path, .origin = m_origin(1)};
    }
    return convert(documents[0], documents[0], path, 0);
  }

private:
  /// Errors point to the line of `place`, since an empty value has no line of its own.
  Node convert(const YAML::Node& yaml, const YAML::Node& place, const std::string& path,
               size_t depth) {
    Node node{.path = path, .origin = m_origin(place.Mark().line + 1)};
    if (++m_values > k_max_values || depth > k_max_depth) {
      throw InputError(fmt::format(
          "{}: more than {} values or {} levels. Look for an alias that contains itself.",
          node.origin, k_max_values, k_max_depth));
    }
    m_bytes += path.size() + yaml.Scalar().size();
    if (m_bytes > 8 * k_max_document_bytes) {
      throw InputError(
          fmt::format("{}: with its aliases spelt out, the file is over 8 MiB. Use fewer of them.",
                      node.origin));
    }
    if (yaml.IsScalar()) {
      node.kind = Node::Kind::scalar;
      node.scalar = yaml.Scalar();
      node.quoted = yaml.Tag() == "!";
    } else if (yaml.IsSequence()) {
      node.kind = Node::Kind::list;
      for (const YAML::Node& item : yaml) {
        node.items.push_back(
            convert(item, item, child_path(path, std::to_string(node.items.size())), depth + 1));
      }
    } else if (yaml.IsMap()) {
      node.kind = Node::Kind::map;
      fill_map(node, yaml, depth);
    }
    return node;
  }

  void fill_map(Node& map, const YAML::Node& yaml, size_t depth) {
    std::vector<Node> merged;
    for (const auto& entry : yaml) {
      const std::string key = entry.first.Scalar();
      Node value = convert(entry.second, entry.first,
                           key == "<<" ? map.path : child_path(map.path, key), depth + 1);
      value.key = key;
      if (key == "<<") {
        for (const Node& source : value.list()) {
          append(merged, source.entries());
        }
      } else if (const Node* first = map.find(key)) {
        value.fail(fmt::format("is repeated; it is also at {}. Keep one.", first->origin));
      } else {
        map.items.push_back(std::move(value));
      }
    }
    for (Node& entry : merged) {
      if (map.find(entry.key) == nullptr) {
        map.items.push_back(std::move(entry));
      }
    }
  }

  std::function<std::string(int line)> m_origin;
  size_t m_values = 0;
  size_t m_bytes = 0;
};

Node& child_to_override(Node& parent, const std::string& key, const std::string& origin) {
  if (parent.kind == Node::Kind::list && is_digits(key) && key.size() < 6 &&
      std::stoul(key) < parent.items.size()) {
    return parent.items[std::stoul(key)];
  }
  if (parent.kind == Node::Kind::list || parent.kind == Node::Kind::scalar) {
    throw InputError(
        fmt::format("{}: '{}' has no part '{}'. Set it as a whole.", origin, parent.path, key));
  }
  parent.kind = Node::Kind::map;
  const auto found = std::ranges::find(parent.items, key, &Node::key);
  if (found != parent.items.end()) {
    return *found;
  }
  return parent.items.emplace_back(
      Node{.key = key, .path = child_path(parent.path, key), .origin = origin});
}

void emit(YAML::Emitter& out, const Node& node) {
  if (node.kind == Node::Kind::map) {
    out << YAML::BeginMap;
    for (const Node& entry : node.items) {
      emit(out << YAML::Key << entry.key << YAML::Value, entry);
    }
    out << YAML::EndMap;
  } else if (node.kind == Node::Kind::list) {
    out << (node.items[0].kind == Node::Kind::map ? YAML::Block : YAML::Flow) << YAML::BeginSeq;
    for (const Node& item : node.items) {
      emit(out, item);
    }
    out << YAML::EndSeq;
  } else {
    (node.quoted ? out << YAML::DoubleQuoted : out) << node.scalar;
  }
}

}  // namespace

Node Node::of_text(const std::string& text) {
  return {.kind = text.empty() ? Kind::null : Kind::scalar, .scalar = text};
}

Node Node::of_quoted(const std::string& text) {
  return {.kind = Kind::scalar, .scalar = text, .quoted = true};
}

Node Node::of_texts(const Strings& texts) {
  return of_list(transformed(texts, of_text));
}

Node Node::of_list(std::vector<Node> nodes) {
  return {.kind = nodes.empty() ? Kind::null : Kind::list, .items = std::move(nodes)};
}

void Node::add(const std::string& name, Node value) {
  kind = Kind::map;
  items.emplace_back(std::move(value)).key = name;
}

void Node::fail(const std::string& message) const {
  throw InputError(printable(fmt::format(
      "{}: {} {}", origin, path.empty() ? "the experiment" : fmt::format("'{}'", path), message)));
}

const std::string& Node::text() const {
  if (kind == Kind::null) {
    fail("has no value. Give one or remove it; note that # starts a comment.");
  }
  if (kind != Kind::scalar) {
    fail(kind == Kind::list ? "must be a single value, not a list."
                            : "must be a single value. Quote it if it holds braces or a colon.");
  }
  return scalar;
}

std::vector<Node> Node::list() const {
  if (kind == Kind::null) {
    return {};
  }
  return kind == Kind::list ? items : std::vector<Node>{*this};
}

Strings Node::texts() const {
  return transformed(list(), &Node::text);
}

const std::vector<Node>& Node::entries() const {
  if (kind != Kind::map && kind != Kind::null) {
    fail("must be a map of 'key: value' entries, with a space after each colon.");
  }
  return items;
}

std::vector<Node> Node::entries_of(const std::string& name) const {
  return find(name) != nullptr ? at(name).entries() : std::vector<Node>{};
}

void Node::expect_keys(const Strings& valid) const {
  for (const Node& entry : entries()) {
    if (!contains(valid, entry.key)) {
      entry.fail(fmt::format("is an unknown key. {}", suggest(entry.key, valid)));
    }
  }
}

const Node* Node::find(const std::string& name) const {
  const auto found = std::ranges::find(items, name, &Node::key);
  return found == items.end() ? nullptr : &*found;
}

const Node& Node::at(const std::string& name) const {
  const Node* found = find(name);
  return found != nullptr ? *found : *this;
}

const Node& Node::require(const std::string& name, const std::string& example) const {
  const Node* found = find(name);
  if (found == nullptr) {
    fail(fmt::format("needs '{0}', as in '{0}: {1}'.", name, example));
  }
  return *found;
}

Node parse_document(const std::string& text, const std::string& file_name) {
  if (text.size() > k_max_document_bytes) {
    throw InputError(fmt::format("{} is larger than 1 MiB. Is it an experiment file?", file_name));
  }
  return Converter([&](int line) { return fmt::format("{}:{}", file_name, std::max(line, 1)); })
      .parse(text, "");
}

std::string write_document(const Node& root) {
  YAML::Emitter out;
  emit(out, root);
  return out.c_str();
}

void apply_override(Node& root, const std::string& assignment) {
  const size_t equals = assignment.find('=');
  const std::string path = trim(assignment.substr(0, equals));
  const std::string origin = fmt::format("--set {}", path);
  if (equals == std::string::npos || path.empty()) {
    throw InputError(fmt::format("{}: write KEY=VALUE, as in measure.budget=5m.", origin));
  }
  Node value = Converter([&](int /*line*/) -> const std::string& {
                 return origin;
               }).parse(assignment.substr(equals + 1), path);

  Node* parent = nullptr;
  Node* target = &root;
  for (const std::string& key : split(path, '.')) {
    parent = target;
    target = &child_to_override(*parent, key, origin);
  }
  if (value.kind == Node::Kind::null && parent != nullptr) {
    parent->items.erase(parent->items.begin() + (target - parent->items.data()));
    return;
  }
  value.key = target->key;
  *target = std::move(value);
}

}  // namespace ablab
