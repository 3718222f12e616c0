#include "experiment/values.hpp"

#include <fmt/format.h>

#include <charconv>

#include "base/units.hpp"

namespace ablab {

uint64_t read_integer(const Node& node, uint64_t min, uint64_t max) {
  const std::string text = trim(node.text());
  uint64_t value = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  if (!is_digits(text) || parsed.ec != std::errc() || value < min || value > max) {
    node.fail(fmt::format("must be a whole number from {} to {}, not '{}'.", min, max, text));
  }
  return value;
}

double read_decimal(const Node& node) {
  const auto number = parse_number(node.text());
  if (!number) {
    node.fail(fmt::format("must be a number, such as 12 or 0.05, not '{}'.", node.text()));
  }
  return *number;
}

std::string read_name(const Node& node) {
  std::string name = trim(node.text());
  if (name.empty() || name != printable(name)) {
    node.fail("must be one line of text that is not blank.");
  }
  return name;
}

Strings read_names(const Node& node) {
  Strings names;
  for (const Node& item : node.list()) {
    const std::string name = read_name(item);
    if (contains(names, name)) {
      item.fail(fmt::format("repeats '{}'. List it once.", name));
    }
    names.push_back(name);
  }
  if (names.empty()) {
    node.fail("is empty. List at least one, or remove the key.");
  }
  return names;
}

std::filesystem::path read_path(const Node& node, const Folders& folders) {
  const std::string text = read_name(node);
  const bool in_home = text == "~" || text.starts_with("~/");
  const auto path = in_home ? folders.home / ("." + text.substr(1)) : folders.experiment / text;
  const auto normal = path.lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

bool read_switch(const Node& node) {
  const std::string word = lower(trim(node.text()));
  if (!contains(Strings{"true", "yes", "on", "false", "no", "off"}, word)) {
    node.fail(fmt::format("must be true or false, not '{}'.", node.text()));
  }
  return contains(Strings{"true", "yes", "on"}, word);
}

Strings read_command(const Node& node, const Folders& folders) {
  Strings words = node.texts();
  if (words.empty() || words[0].empty() ||
      (node.kind == Node::Kind::scalar && has_text(node.text(), " "))) {
    node.fail("must be a list of arguments, as no shell reads it: [program, argument, ...].");
  }
  if (has_text(words[0], "/") && search(words[0], R"(\A[/{])").empty()) {
    words[0] = read_path(node.list()[0], folders).string();
  }
  return words;
}

std::string read_number_regex(const Node& node) {
  size_t groups = 0;
  // Also accept (?P<name>...), which is how Python and Go write a named group.
  std::string regex = replace_all(node.text(), "(?P<", "(?<");
  try {
    groups = search("", regex + "|").size();
  } catch (const std::runtime_error& error) {
    node.fail(fmt::format("is not a regular expression: {}", error.what()));
  }
  if (groups < (has_text(regex, "(?<case>") ? 3 : 2)) {
    node.fail("needs parentheses around the number, as in 'rate=([0-9.eE+-]+)'.");
  }
  return regex;
}

Strings read_arguments(const Node& node) {
  return node.kind == Node::Kind::scalar ? split_words(node.text()) : node.texts();
}

void expect_parameter_name(const Node& entry) {
  if (search(entry.key, R"(\A(?!(matrix|threads|build|source|experiment|arm)\z)[\w-]+\z)")
          .empty()) {
    entry.fail("cannot be a parameter. Use a flag's name, such as ub.");
  }
}

size_t read_choice(const Node& node, const Strings& names) {
  const auto found = std::ranges::find(names, lower(node.text()));
  if (found == names.end()) {
    node.fail(fmt::format("cannot be '{}'. {}", node.text(), suggest(node.text(), names)));
  }
  return static_cast<size_t>(found - names.begin());
}

void refuse_repeated_names(const Node& list, const std::string& noun) {
  Strings names;
  for (const Node& item : list.list()) {
    const std::string name = read_name(item.at("name"));
    if (contains(names, name)) {
      item.fail(fmt::format("repeats the name '{}'. Give each {} its own.", name, noun));
    }
    names.push_back(name);
  }
}

}  // namespace ablab
