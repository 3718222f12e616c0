#pragma once

#include "experiment/keys.hpp"

// Codecs for the value types that many keys share. Empty and false values are not written.

namespace ablab::codec {

template <typename Value>
using Reader = std::function<Value(const Node&, const Folders&)>;

Codec<std::string> text(const Reader<std::string>& read);
Codec<std::string> text(std::string (*read)(const Node&));
/// One line of text that is not blank.
Codec<std::string> name();
/// Text that is kept exactly, line breaks included.
Codec<std::string> verbatim();

Codec<Strings> texts(const Reader<Strings>& read);
Codec<Strings> texts(Strings (*read)(const Node&));
/// One or more names, none twice.
Codec<Strings> names();

/// One command or a list of them. Each is either a shell command line, or a list of arguments that
/// is parsed by `read`.
Codec<Commands> commands(const Reader<Strings>& read);

/// A map from names to single values.
Codec<Options> options(Options (*read)(const Node&));

Codec<bool> boolean();
Codec<uint64_t> integer(uint64_t min, uint64_t max);
Codec<std::vector<int>> integers(const Schema& schema, std::vector<int> (*read)(const Node&));
Codec<double> decimal();
/// A percentage above zero, such as 1%, which is read as a fraction.
Codec<double> percent();
/// A time above zero, such as 20m, which is read as seconds.
Codec<double> duration();

/// Patch files, commits, ranges or pull requests.
Codec<std::vector<Change>> changes(Direction direction);

template <typename Value>
Codec<std::optional<Value>> optional(const Codec<Value>& codec) {
  return {codec.schema, codec.read, [=](const std::optional<Value>& value, Purpose purpose) {
            return value ? codec.write(*value, purpose) : Node{};
          }};
}

Schema enum_schema(const Strings& names);

template <typename Enum>
Codec<Enum> choice() {
  return {enum_schema(names_of(Enum{})),
          [](const Node& node, const ReadContext& /*context*/) {
            return static_cast<Enum>(read_choice(node, names_of(Enum{})));
          },
          [](Enum value, Purpose /*purpose*/) { return Node::of_text(name_of(value)); }};
}

}  // namespace ablab::codec
