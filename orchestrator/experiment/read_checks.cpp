#include <fmt/format.h>

#include "base/units.hpp"
#include "experiment/sections.hpp"

namespace ablab {
namespace {

double read_decimal(const Node& node) {
  const auto number = parse_number(node.text());
  if (!number) {
    node.fail(fmt::format("must be a number, such as 12 or 0.05, not '{}'.", node.text()));
  }
  return *number;
}

void read_expectations(const Node& node, const Experiment& experiment, CheckSpec& check) {
  Strings arms;
  std::ranges::transform(experiment.arms, std::back_inserter(arms), &ArmSpec::name);
  if (!arms.empty()) {
    node.expect_keys(arms);
  }
  for (const Node& entry : node.entries()) {
    const std::string word = lower(entry.text());
    if (word != "pass" && word != "fail") {
      entry.fail(fmt::format("must be pass or fail, not '{}'.", entry.text()));
    }
    if (word == "fail") {
      check.fails_in.push_back(entry.key);
    }
  }
  if (!arms.empty() && check.fails_in.size() == arms.size()) {
    node.fail("expects every arm to fail, which a typing error would satisfy. Let one pass.");
  }
}

void read_bounds(const Node& node, CheckSpec& check) {
  read_optional(node, "regex", check.regex, read_number_regex);
  read_optional(node, "at_least", check.at_least, read_decimal);
  read_optional(node, "at_most", check.at_most, read_decimal);
  if (const Node* tolerance = node.find("tolerance")) {
    check.tolerance = parse_percent(tolerance->text());
    check.tolerance_is_relative = check.tolerance.has_value();
    check.tolerance = check.tolerance ? *check.tolerance : read_decimal(*tolerance);
    if (check.tolerance < 0) {
      tolerance->fail("must not be negative.");
    }
  }
  if (check.at_least || check.at_most || check.tolerance) {
    node.require("regex", "'PPL = ([0-9.]+)'");
  }
}

CheckSpec read_check(const Node& node, const Experiment& experiment, const Folders& folders) {
  node.expect_keys({"name", "apply", "run", "expect", "per_tier", "same_output", "regex",
                    "tolerance", "at_least", "at_most"});
  CheckSpec check{.run = read_command_words(node.require("run", "[\"{build}/tests\"]"), folders)};
  check.name = std::filesystem::path(check.run[0]).filename().string();
  read_optional(node, "name", check.name, read_name);
  read_optional(node, "per_tier", check.per_tier, read_switch);
  read_optional(node, "same_output", check.same_output, read_switch);
  read_bounds(node, check);
  if (const Node* expect = node.find("expect")) {
    read_expectations(*expect, experiment, check);
  }
  if (const Node* patches = node.find("apply")) {
    check.patches = read_changes(*patches, Direction::apply, folders);
    if (std::ranges::any_of(check.patches, [](const Change& one) { return one.patch.empty(); })) {
      patches->fail("must name patch files.");
    }
    if (std::ranges::any_of(experiment.arms,
                            [](const ArmSpec& arm) { return !arm.prebuilt.empty(); })) {
      patches->fail("needs sources, and an arm is prebuilt. Remove one of them.");
    }
  }
  if (check.per_tier && !check.run[0].starts_with("{build}") &&
      !has_text(join(check.run, " "), "{tier}")) {
    node.find("per_tier")
        ->fail(
            "would do the same in every tier. Start 'run' with a program in {build}, which is "
            "staged with the tier's module, or pass {tier} on.");
  }
  return check;
}

}  // namespace

std::vector<CheckSpec> read_checks(const Node& node, const Experiment& experiment,
                                   const Folders& folders) {
  std::vector<CheckSpec> checks;
  for (const Node& item : node.list()) {
    CheckSpec check = read_check(item, experiment, folders);
    // A guard is about one change, and a bisection has none.
    if (!experiment.arms.empty() || check.fails_in.empty()) {
      checks.push_back(std::move(check));
    }
  }
  return checks;
}

}  // namespace ablab
