// Reads the `bench` section: which kind of benchmark it is, and the keys common to all kinds.
#include <fmt/format.h>

#include "base/units.hpp"
#include "experiment/sections.hpp"

namespace ablab {
namespace {

std::string read_backend(const Node& node) {
  std::string backend = lower(read_name(node));
  if (search(backend, R"(\A[a-z]*\z)").empty()) {
    node.fail("must be a backend's name, such as cuda, vulkan, hip, blas or cpu.");
  }
  return backend == "rocm" ? "hip" : backend;
}

Strings read_device_names(const Node& node) {
  for (const Node& item : node.list()) {
    if (!search(lower(read_name(item)), R"(\A(cuda|vulkan|rocm|sycl|musa|gpu)?:?\d\d?\z)")
             .empty()) {
      item.fail(
          "is an index, and those can swap. Give a part of the device's description, such as 'RTX "
          "4090', as --list-devices prints it, or its PCI id.");
    }
  }
  return read_names(node);
}

Codec<Strings> device_names() {
  Codec<Strings> names = codec::texts(read_device_names);
  // Write a single name as a scalar, not as a list of one. Stored runs were hashed in that form,
  // and --resume needs their hashes to match.
  names.write = [list = names.write](const Strings& all, Purpose purpose) {
    return all.size() == 1 ? codec::name().write(all[0], purpose) : list(all, purpose);
  };
  return names;
}

Codec<std::vector<Axis>> axes() {
  return {codec::options(nullptr).schema,
          [](const Node& node, const Folders& /*folders*/) {
            return transformed(node.entries(), [](const Node& entry) {
              return Axis{entry.key, read_names(entry)};
            });
          },
          [](const std::vector<Axis>& all, Purpose /*purpose*/) {
            Node map;
            for (const Axis& axis : all) {
              map.add(axis.name, Node::of_texts(axis.values));
            }
            return map;
          }};
}

Codec<std::string> output_rule() {
  const Strings words{"close", "identical", "any"};
  Codec<std::string> rule = codec::text([=](const Node& node, const Folders& /*folders*/) {
    const auto error = parse_number(node.text());
    if (!error) {
      return words[read_choice(node, words)];
    }
    if (*error < 0) {
      node.fail("cannot be negative. Give the largest error to accept, such as 1e-3.");
    }
    return fmt::format("{}", *error);
  });
  rule.schema = any_of({codec::enum_schema(words), codec::decimal().schema});
  return rule;
}

Keys<BenchSpec> bench_keys(const KindSyntax& kind) {
  Keys<BenchSpec> keys{key("kind", &BenchSpec::kind,
                           codec::text([](const Node& node) { return lower(node.text()); }))};
  append(keys, kind.keys);
  keys.push_back(key("args", &BenchSpec::args, codec::texts(read_arguments)));
  keys.push_back(key("env", &BenchSpec::env, codec::options(read_variables),
                     {"Variables for the launches of all sides"}));
  keys.push_back(key("output", &BenchSpec::output, output_rule(),
                     {"How closely the sides' outputs must agree"}));
  append(keys, keys_of_part(
                   +[](BenchSpec& bench) -> DeviceSpec& { return bench.device; }, device_keys()));
  keys.push_back(key("params", &BenchSpec::params, axes(), {"More axes, each with its values"}));
  return keys;
}

/// The union of every kind's keys. None is marked as required, since another kind may lack it.
std::vector<KeyDescription> describe_all_kinds(const KindSyntaxes& kinds) {
  std::vector<KeyDescription> all;
  for (const KindSyntax* kind : kinds) {
    for (const KeyDescription& one : describe(bench_keys(*kind))) {
      const auto known = std::ranges::find(all, one.name, &KeyDescription::name);
      if (known == all.end()) {
        all.push_back({one.name, one.schema, {one.traits.help}});
      } else {
        known->schema = any_of({known->schema, one.schema});
      }
    }
  }
  all[0].schema = codec::enum_schema(transformed(kinds, &KindSyntax::name));
  return all;
}

void refuse_keys_of_other_kinds(const Node& node, const KindSyntax& own,
                                const KindSyntaxes& kinds) {
  for (const Node& entry : node.entries()) {
    Strings owners;
    for (const KindSyntax* kind : kinds) {
      if (std::ranges::count(describe(kind->keys), entry.key, &KeyDescription::name) > 0) {
        owners.push_back(kind->name);
      }
    }
    if (!owners.empty() && !contains(owners, own.name)) {
      entry.fail(fmt::format("belongs to 'kind: {}'. Remove it, or set bench.kind.",
                             join(owners, "' or '")));
    }
  }
}

}  // namespace

const KindSyntax& find_kind(const KindSyntaxes& kinds, const std::string& name) {
  const auto found = std::ranges::find(kinds, name, &KindSyntax::name);
  return *(found == kinds.end() ? kinds.at(0) : *found);
}

void refuse_turns(const Node& root, const Experiment& experiment) {
  if (experiment.measure.schedule == Schedule::turns) {
    root.at("measure")
        .at("schedule")
        .fail(
            "cannot be 'turns' with bench.metrics or a server: a program's own clock runs on while "
            "it is paused. Use 'auto', or remove the metrics and let ablab do the timing.");
  }
}

Keys<DeviceSpec> device_keys() {
  return {key("backend", &DeviceSpec::backend, codec::text(read_backend),
              {"Such as cuda, vulkan or cpu"}),
          key("device", &DeviceSpec::names, device_names(),
              {"A part of the device's description, or its PCI id; several share the model"})};
}

Codec<BenchSpec> bench_section(const KindSyntaxes& kinds) {
  const std::vector<KeyDescription> all = describe_all_kinds(kinds);
  return {define("bench", map_schema(all)),
          [=](const Node& node, const ReadContext& context) {
            check_key_names(node, all);
            const Node* named = node.find("kind");
            const KindSyntax& kind =
                *kinds[named != nullptr ? read_choice(*named, transformed(kinds, &KindSyntax::name))
                                        : 0];
            refuse_keys_of_other_kinds(node, kind, kinds);
            BenchSpec bench = kind.defaults;
            bench.kind = kind.name;
            read_keys(node, bench_keys(kind), context, bench);
            return bench;
          },
          [=](const BenchSpec& bench, Purpose purpose) {
            return write_keys(bench, bench_keys(find_kind(kinds, bench.kind)), purpose);
          }};
}

}  // namespace ablab
