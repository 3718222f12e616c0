// The checks section.
#include <fmt/format.h>

#include "base/units.hpp"
#include "experiment/sections.hpp"

namespace ablab {
namespace {

Strings read_failing_arms(const Node& node, const ReadContext& context) {
  const Strings arms = transformed(context.parsed.arms, &ArmSpec::name);
  if (!arms.empty()) {
    node.expect_keys(arms);
  }
  Strings failing;
  for (const Node& entry : node.entries()) {
    const std::string word = lower(entry.text());
    if (word != "pass" && word != "fail") {
      entry.fail(fmt::format("must be pass or fail, not '{}'.", entry.text()));
    }
    if (word == "fail") {
      failing.push_back(entry.key);
    }
  }
  if (!arms.empty() && failing.size() == arms.size()) {
    node.fail("expects every side to fail, which a typing error would satisfy. Let one pass.");
  }
  return failing;
}

Codec<Strings> failing_arms() {
  return {{R"({"type": ["object", "null"], "additionalProperties": {"enum": ["pass", "fail"]}})"},
          read_failing_arms,
          [](Strings arms, Purpose /*purpose*/) {
            std::ranges::sort(arms);
            Node map;
            for (const std::string& arm : arms) {
              map.add(arm, Node::of_text("fail"));
            }
            return map;
          }};
}

Codec<Tolerance> tolerance() {
  return {any_of({codec::percent().schema, {R"({"type": "number", "minimum": 0})"}}),
          [](const Node& node, const Folders& /*folders*/) {
            const auto fraction = parse_percent(node.text());
            const Tolerance read{fraction ? *fraction : read_decimal(node), fraction.has_value()};
            if (read.amount < 0) {
              node.fail("must not be negative.");
            }
            return read;
          },
          [](const Tolerance& value, Purpose /*purpose*/) {
            // 1% and 0.01 are different tolerances, so a fingerprint keeps the percent sign too.
            return (value.is_relative ? codec::percent() : codec::decimal())
                .write(value.amount, Purpose::file);
          }};
}

void finish_check(const Node& node, const ReadContext& context, CheckSpec& check) {
  if (check.name.empty()) {
    check.name = std::filesystem::path(check.run[0]).filename().string();
  }
  if (check.at_least || check.at_most || check.tolerance) {
    node.require("regex", "'PPL = ([0-9.]+)'");
  }
  if (std::ranges::any_of(check.patches, [](const Change& one) { return one.patch.empty(); })) {
    node.at("apply").fail("must name patch files.");
  }
  if (!check.patches.empty() &&
      std::ranges::any_of(context.parsed.arms, [](const ArmSpec& arm) { return !is_built(arm); })) {
    node.at("apply").fail("needs sources, and a side is prebuilt. Remove one of them.");
  }
  if (check.per_tier && !check.run[0].starts_with("{build}") &&
      !has_text(join(check.run, " "), "{tier}")) {
    node.at("per_tier")
        .fail(
            "would do the same in every CPU backend. Start 'run' with a program in {build}, which "
            "is staged with the CPU backend's module, or pass {tier} on.");
  }
}

}  // namespace

Codec<std::vector<CheckSpec>> checks_section() {
  using Spec = CheckSpec;
  return list_of(
      map_of<Spec>("check",
                   {
                       key("name", &Spec::name, codec::name()),
                       key("apply", &Spec::patches, codec::changes(Direction::apply),
                           {"Patch files for a scratch copy of each side"}),
                       key("run", &Spec::run, codec::texts(read_command),
                           {"A program and its arguments", "[\"{build}/tests\"]"}),
                       key("expect", &Spec::fails_in, failing_arms()),
                       key("per_tier", &Spec::per_tier, codec::boolean()),
                       key("same_output", &Spec::same_output, codec::boolean()),
                       key("regex", &Spec::regex, codec::text(read_number_regex)),
                       key("tolerance", &Spec::tolerance, codec::optional(tolerance())),
                       key("at_least", &Spec::at_least, codec::optional(codec::decimal())),
                       key("at_most", &Spec::at_most, codec::optional(codec::decimal())),
                   },
                   finish_check));
}

}  // namespace ablab
