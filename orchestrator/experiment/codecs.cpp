#include "experiment/codecs.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "experiment/changes.hpp"

namespace ablab::codec {
namespace {

Schema text_schema() {
  return define("text", {R"({"type": ["string", "number", "boolean"]})"});
}

Schema texts_schema() {
  return define("texts", one_or_many(text_schema()));
}

template <typename Value>
Reader<Value> without_folders(Value (*read)(const Node&)) {
  return [read](const Node& node, const Folders& /*folders*/) { return read(node); };
}

/// A codec for a positive number. `scale` and `unit` apply when writing a file: with 100 and "%",
/// 0.01 is written as 1%. For hashing (Purpose::fingerprint), the plain 0.01 is written.
Codec<double> quantity(const Schema& schema, std::optional<double> (*parse)(const std::string&),
                       const char* wanted, double scale, const char* unit) {
  return {schema,
          [=](const Node& node, const Folders& /*folders*/) {
            const double value = parse(node.text()).value_or(0);
            if (value <= 0) {
              node.fail(fmt::format("must be {}, not '{}'.", wanted, node.text()));
            }
            return value;
          },
          [=](double value, Purpose purpose) {
            return Node::of_text(purpose == Purpose::file
                                     ? fmt::format("{:.12g}{}", value * scale, unit)
                                     : fmt::format("{:.12g}", value));
          }};
}

}  // namespace

Codec<std::string> text(const Reader<std::string>& read) {
  return {text_schema(), read,
          [](const std::string& value, Purpose /*purpose*/) { return Node::of_text(value); }};
}

Codec<std::string> text(std::string (*read)(const Node&)) {
  return text(without_folders(read));
}

Codec<std::string> name() {
  return text(read_name);
}

Codec<std::string> verbatim() {
  return {text_schema(), [](const Node& node, const Folders& /*folders*/) { return node.text(); },
          [](const std::string& value, Purpose /*purpose*/) { return Node::of_quoted(value); }};
}

Codec<Strings> texts(const Reader<Strings>& read) {
  return {texts_schema(), read,
          [](const Strings& values, Purpose /*purpose*/) { return Node::of_texts(values); }};
}

Codec<Strings> texts(Strings (*read)(const Node&)) {
  return texts(without_folders(read));
}

Codec<Strings> names() {
  return texts(read_names);
}

Codec<Commands> commands(const Reader<Strings>& read) {
  return {define("commands", one_or_many(texts_schema())),
          [read](const Node& node, const Folders& folders) {
            const auto is_line = [](const Node& one) {
              return one.kind == Node::Kind::scalar && has_text(one.scalar, " ");
            };
            const std::vector<Node> items = node.list();
            const bool is_one =
                !items.empty() && items[0].kind == Node::Kind::scalar && !is_line(items[0]);
            Commands all;
            for (const Node& one : is_one ? std::vector{node} : items) {
              all.push_back(is_line(one) ? Strings{"sh", "-c", one.scalar} : read(one, folders));
            }
            return all;
          },
          [](const Commands& all, Purpose /*purpose*/) {
            return Node::of_list(transformed(all, Node::of_texts));
          }};
}

Codec<Options> options(Options (*read)(const Node&)) {
  const Schema values = texts_schema();
  return {define("options",
                 {fmt::format(R"({{"type": ["object", "null"], "additionalProperties": {}}})",
                              values.json),
                  values.definitions}),
          without_folders(read), [](const Options& all, Purpose /*purpose*/) {
            Node map;
            for (const auto& [option, value] : all) {
              map.add(option, Node::of_quoted(value));
            }
            return map;
          }};
}

Codec<bool> boolean() {
  return {{R"({"type": ["boolean", "string"]})"},
          without_folders(read_switch),
          [](bool value, Purpose /*purpose*/) { return Node::of_text(value ? "true" : ""); }};
}

Codec<uint64_t> integer(uint64_t min, uint64_t max) {
  return {
      {fmt::format(R"({{"type": "integer", "minimum": {}, "maximum": {}}})", min, max)},
      [=](const Node& node, const Folders& /*folders*/) { return read_integer(node, min, max); },
      [](uint64_t value, Purpose /*purpose*/) { return Node::of_text(std::to_string(value)); }};
}

Codec<std::vector<int>> integers(const Schema& schema, std::vector<int> (*read)(const Node&)) {
  return {schema, without_folders(read), [](const std::vector<int>& values, Purpose /*purpose*/) {
            return Node::of_texts(transformed(values, [](int one) { return std::to_string(one); }));
          }};
}

Codec<double> decimal() {
  return {
      {R"({"type": "number"})"},
      without_folders(read_decimal),
      [](double value, Purpose /*purpose*/) { return Node::of_text(fmt::format("{}", value)); }};
}

Codec<double> percent() {
  return quantity(
      define("percent", {R"({"type": "string", "pattern": "^\\s*\\+?[0-9.eE-]+\\s*%\\s*$"})"}),
      parse_percent, "a percentage above zero, such as 1% or 0.5%", 100, "%");
}

Codec<double> duration() {
  return quantity(define("duration", {R"({"type": ["string", "number"], "exclusiveMinimum": 0,
                      "pattern": "^\\s*([0-9.]+\\s*([hmsHMS][a-zA-Z]*)?\\s*)+$"})"}),
                  parse_duration, "a time above zero, such as 90s, 20m or 1h", 1, "s");
}

Codec<std::vector<Change>> changes(Direction direction) {
  return {texts_schema(),
          [=](const Node& node, const Folders& folders) {
            return read_changes(node, direction, folders);
          },
          [=](const std::vector<Change>& all, Purpose /*purpose*/) {
            Strings targets;
            for (const Change& change : all) {
              if (change.direction == direction) {
                targets.push_back(change.patch.empty() ? change.target : change.patch.string());
              }
            }
            return Node::of_texts(targets);
          }};
}

Schema enum_schema(const Strings& names) {
  return {fmt::format(R"({{"enum": ["{}"]}})", join(names, R"(",")"))};
}

}  // namespace ablab::codec
