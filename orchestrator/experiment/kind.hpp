#pragma once

#include "experiment/codecs.hpp"

namespace ablab {

/// The experiment file's keys and rules for one kind of benchmark (bench.kind).
struct KindSyntax {
  std::string name;
  /// The values of the `bench` section before the file's keys are read.
  BenchSpec defaults;
  /// This kind's own keys in `bench`, besides those that every kind has.
  Keys<BenchSpec> keys;
  /// Checks the whole file, once it has been read, against this kind's rules. May be null.
  void (*check)(const Node& root, const Experiment&) = nullptr;
  /// Reads the test names in a prediction's `tests` filter.
  Strings (*read_tests)(const Node&) = read_names;
  /// Whether an arm can be launched with nothing built. Null if this kind always needs a build.
  bool (*runs_unbuilt)(const BenchSpec&, const ArmSpec&) = nullptr;
};

/// The first kind is the default.
using KindSyntaxes = std::vector<const KindSyntax*>;

const KindSyntax& find_kind(const KindSyntaxes& kinds, const std::string& name);

/// Throws if measure.schedule is `turns`, which pauses the program. Use this for programs that time
/// themselves, since their timings would include the pauses.
void refuse_turns(const Node& root, const Experiment& experiment);

/// The struct in which a kind keeps the values of its own keys. It is created on first use.
template <typename Settings>
Settings& mutable_settings(BenchSpec& bench) {
  auto* settings = std::any_cast<Settings>(&bench.settings);
  return settings != nullptr ? *settings : bench.settings.emplace<Settings>();
}

template <typename Settings>
Settings settings_of(BenchSpec bench) {
  return mutable_settings<Settings>(bench);
}

}  // namespace ablab
