#pragma once

#include <filesystem>

#include "experiment/document.hpp"
#include "record/names.hpp"

// ObjectsBySource for single values. Each throws an InputError that points at the node.

namespace ablab {

/// Where the paths of an experiment file start.
struct Folders {
  std::filesystem::path experiment;
  std::filesystem::path home;
};

uint64_t read_integer(const Node& node, uint64_t min, uint64_t max);
/// A percentage above zero, as a fraction.
double read_percent(const Node& node);
double read_duration(const Node& node);
/// true or false, yes or no, on or off.
bool read_switch(const Node& node);
/// Text that is not blank.
std::string read_name(const Node& node);
/// One or more names, none twice.
Strings read_names(const Node& node);
std::filesystem::path read_path(const Node& node, const Folders& folders);
/// A list of arguments, or one text that is split at spaces.
Strings read_arguments(const Node& node);

/// A program and its arguments. A relative path to the program starts at the file's folder.
Strings read_command_words(const Node& node, const Folders& folders);
/// A regular expression with a group for a number.
std::string read_number_regex(const Node& node);

template <typename Enum>
Enum read_choice(const Node& node) {
  const auto value = from_name<Enum>(lower(node.text()));
  if (!value) {
    node.fail("cannot be '" + node.text() + "'. " + suggest(node.text(), names_of(Enum{})));
  }
  return *value;
}

/// Sets `field` if the map has the key.
template <typename Field, typename Reader>
void read_optional(const Node& map, const std::string& key, Field& field, const Reader& reader) {
  if (const Node* node = map.find(key)) {
    field = reader(*node);
  }
}

}  // namespace ablab
