#pragma once

#include <functional>

#include "experiment/values.hpp"

// Each key of the experiment file is declared once, as a Key. That declaration drives reading,
// writing, the JSON Schema and the run's fingerprint.

namespace ablab {

struct ReadContext : Folders {
  /// The experiment as read so far. Top-level keys are read in the order of their declaration.
  const Experiment& parsed;
};

enum class Purpose {
  /// For an experiment file that reads back to the same values.
  file,
  /// For hashing: only the values that affect samples, in a canonical form.
  fingerprint,
};

struct Schema {
  /// A JSON Schema, as text.
  std::string json;
  /// The schemas that `json` refers to, by their names under $defs.
  Options definitions;
};

/// Stores `schema` under $defs, and gives a reference to it.
Schema define(const std::string& name, Schema schema);
Schema any_of(const std::vector<Schema>& choices);
/// A schema that accepts one `item`, a list of them, or an empty value.
Schema one_or_many(const Schema& item);

/// How one type of value is read, written and described. codecs.hpp has the common ones.
template <typename Value>
struct Codec {
  Schema schema;
  std::function<Value(const Node&, const ReadContext&)> read;
  /// Returns a null node if the key is to be left out.
  std::function<Node(const Value&, Purpose)> write;
};

struct KeyTraits {
  /// The key's description in the JSON Schema, which editors show.
  std::string help;
  /// An example value for the "missing key" error. Setting it makes the key required.
  std::string required_as;
  /// False if the key may differ when a run is resumed, such as the time budget.
  bool in_fingerprint = true;
};

struct KeyDescription {
  std::string name;
  Schema schema;
  KeyTraits traits;
};

/// One key of a map that is read into a `Spec`. Most are made by key().
template <typename Spec>
struct Key {
  KeyDescription description;
  std::function<void(const Node&, const ReadContext&, Spec&)> read;
  /// Empty for a shorthand key. For example, `change` is written out as `arms`.
  std::function<Node(const Spec&, Purpose)> write;
};

template <typename Spec>
using Keys = std::vector<Key<Spec>>;

/// A key that holds the value of one field. The field's initial value is the default.
template <typename Spec, typename Value>
Key<Spec> key(const char* name, Value Spec::*field, const Codec<Value>& codec,
              const KeyTraits& traits = {}) {
  return {{name, codec.schema, traits},
          [field, read = codec.read](const Node& node, const ReadContext& context, Spec& spec) {
            spec.*field = read(node, context);
          },
          [field, write = codec.write](const Spec& spec, Purpose purpose) {
            return write(spec.*field, purpose);
          }};
}

/// Flattens a member of `Spec`: the member's keys appear directly in `Spec`'s map, not nested.
template <typename Spec, typename Part>
Keys<Spec> keys_of_part(Part& (*part_of)(Spec&), const Keys<Part>& keys) {
  Keys<Spec> lifted;
  for (const Key<Part>& one : keys) {
    lifted.push_back(
        {one.description,
         [=](const Node& node, const ReadContext& context, Spec& spec) {
           one.read(node, context, part_of(spec));
         },
         [=](Spec spec, Purpose purpose) { return one.write(part_of(spec), purpose); }});
  }
  return lifted;
}

template <typename Spec>
std::vector<KeyDescription> describe(const Keys<Spec>& keys) {
  return transformed(keys, &Key<Spec>::description);
}

Schema map_schema(const std::vector<KeyDescription>& keys);
/// Throws InputError if the map has an unknown key, or lacks a required one.
void check_key_names(const Node& map, const std::vector<KeyDescription>& keys);
/// Adds a key to a map that is being written, unless `purpose` leaves it out.
void add_entry(Node& map, const KeyDescription& key, Node value, const Node& default_value,
               Purpose purpose);

template <typename Spec>
void read_keys(const Node& map, const Keys<Spec>& keys, const ReadContext& context, Spec& spec) {
  check_key_names(map, describe(keys));
  for (const Key<Spec>& one : keys) {
    if (const Node* node = map.find(one.description.name)) {
      one.read(*node, context, spec);
    }
  }
}

template <typename Spec>
Node write_keys(const Spec& spec, const Keys<Spec>& keys, Purpose purpose) {
  Node map;
  for (const Key<Spec>& one : keys) {
    if (one.write) {
      add_entry(map, one.description, one.write(spec, purpose), one.write(Spec{}, purpose),
                purpose);
    }
  }
  return map;
}

/// The codec of a map with these keys. `name` is its name in the schema. `finish` runs once the
/// keys are read, and checks them against each other.
template <typename Spec>
Codec<Spec> map_of(const std::string& name, const Keys<Spec>& keys,
                   void (*finish)(const Node&, const ReadContext&, Spec&) = nullptr) {
  return {define(name, map_schema(describe(keys))),
          [=](const Node& node, const ReadContext& context) {
            Spec spec;
            read_keys(node, keys, context, spec);
            if (finish != nullptr) {
              finish(node, context, spec);
            }
            return spec;
          },
          [=](const Spec& spec, Purpose purpose) { return write_keys(spec, keys, purpose); }};
}

/// The codec of a list; a single item counts as a list of one. If `noun` is given, two items with
/// the same name are an error. `noun` is the error message's word for an item, such as "arm".
template <typename Item>
Codec<std::vector<Item>> list_of(const Codec<Item>& item, const std::string& noun = "") {
  return {one_or_many(item.schema),
          [=](const Node& node, const ReadContext& context) {
            auto items =
                transformed(node.list(), [&](const Node& one) { return item.read(one, context); });
            if (!noun.empty()) {
              refuse_repeated_names(node, noun);
            }
            return items;
          },
          [=](const std::vector<Item>& items, Purpose purpose) {
            return Node::of_list(
                transformed(items, [&](const Item& one) { return item.write(one, purpose); }));
          }};
}

}  // namespace ablab
