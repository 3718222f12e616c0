#pragma once

#include <filesystem>

#include "experiment/document.hpp"
#include "record/names.hpp"

// Readers for single values. Each throws an InputError that points at the node.

namespace ablab {

/// The base folders for relative paths and ~/ paths in an experiment file.
struct Folders {
  std::filesystem::path experiment;
  std::filesystem::path home;
};

uint64_t read_integer(const Node& node, uint64_t min, uint64_t max);
double read_decimal(const Node& node);
/// Accepts true or false, yes or no, and on or off.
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

/// Throws if the key of this entry of `params` is reserved, or is not a valid parameter name.
void expect_parameter_name(const Node& entry);

/// The index in `names` of the node's text, which may be in upper or lower case.
size_t read_choice(const Node& node, const Strings& names);

/// Throws if two maps in the list have the same `name`. `noun`, such as "arm", is for the message.
void refuse_repeated_names(const Node& list, const std::string& noun);

}  // namespace ablab
