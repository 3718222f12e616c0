#include "experiment/keys.hpp"

#include <fmt/format.h>

namespace ablab {

Schema define(const std::string& name, Schema schema) {
  schema.definitions[name] =
      std::exchange(schema.json, fmt::format(R"({{"$ref": "#/$defs/{}"}})", name));
  return schema;
}

Schema any_of(const std::vector<Schema>& choices) {
  Schema schema;
  Strings texts;
  for (const Schema& choice : choices) {
    add_unique(texts, choice.json);
    schema.definitions.insert(choice.definitions.begin(), choice.definitions.end());
  }
  schema.json =
      texts.size() == 1 ? texts[0] : fmt::format(R"({{"anyOf": [{}]}})", join(texts, ","));
  return schema;
}

Schema one_or_many(const Schema& item) {
  return any_of({item, {fmt::format(R"({{"type": ["array", "null"], "items": {}}})", item.json)}});
}

Schema map_schema(const std::vector<KeyDescription>& keys) {
  Schema schema;
  Strings properties;
  Strings required;
  for (const KeyDescription& key : keys) {
    const std::string help =
        key.traits.help.empty() ? "" : fmt::format(R"("description": "{}",)", key.traits.help);
    properties.push_back(fmt::format(R"("{}": {{{}{})", key.name, help, key.schema.json.substr(1)));
    if (!key.traits.required_as.empty()) {
      required.push_back(fmt::format(R"("{}")", key.name));
    }
    schema.definitions.insert(key.schema.definitions.begin(), key.schema.definitions.end());
  }
  schema.json = fmt::format(
      R"({{{}, "additionalProperties": false, "properties": {{{}}}}})",
      required.empty() ? R"("type": ["object", "null"])"
                       : fmt::format(R"("type": "object", "required": [{}])", join(required, ",")),
      join(properties, ","));
  return schema;
}

void check_key_names(const Node& map, const std::vector<KeyDescription>& keys) {
  map.expect_keys(transformed(keys, &KeyDescription::name));
  for (const KeyDescription& key : keys) {
    if (!key.traits.required_as.empty()) {
      map.require(key.name, key.traits.required_as);
    }
  }
}

void add_entry(Node& map, const KeyDescription& key, Node value, const Node& default_value,
               Purpose purpose) {
  // A fingerprint leaves out defaults, so that a new key does not change older runs' fingerprints.
  const bool for_fingerprint = purpose == Purpose::fingerprint;
  if (value.kind == Node::Kind::null ||
      (for_fingerprint && (!key.traits.in_fingerprint || value == default_value))) {
    return;
  }
  map.add(key.name, std::move(value));
  if (for_fingerprint) {
    std::ranges::sort(map.items, {}, &Node::key);
  }
}

}  // namespace ablab
