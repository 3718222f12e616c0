#pragma once

#include <filesystem>

#include "experiment/document.hpp"
#include "record/names.hpp"

// Readers for single values. Each throws an InputError that points at the node.

namespace ablab {

/// Where the paths of an experiment file start.
struct Folders {
  std::filesystem::path experiment;
  std::filesystem::path home;
};

uint64_t read_integer(const Node& node, uint64_t min, uint64_t max);
double read_decimal(const Node& node);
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
Strings read_command(const Node& node, const Folders& folders);
/// A regular expression with a group for a number.
std::string read_number_regex(const Node& node);

/// For an entry of `params`.
void expect_parameter_name(const Node& entry);

/// The index of one of these names, in any case.
size_t read_choice(const Node& node, const Strings& names);

/// For a list of maps: throws if two have the same `name`. `noun` is what they are called.
void refuse_repeated_names(const Node& list, const std::string& noun);

}  // namespace ablab
