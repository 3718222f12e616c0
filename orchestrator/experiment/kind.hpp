#pragma once

#include "experiment/codecs.hpp"

namespace ablab {

/// What one value of bench.kind means for the experiment file.
struct KindSyntax {
  std::string name;
  /// The values of the `bench` section before the file's keys are read.
  BenchSpec defaults;
  /// This kind's own keys in `bench`, besides those that every kind has.
  Keys<BenchSpec> keys;
  /// Checks the whole file, once it has been read, against this kind's rules. May be null.
  void (*check)(const Node& root, const Experiment&) = nullptr;
  /// Reads the names of tests, by which predictions are filtered.
  Strings (*read_tests)(const Node&) = read_names;
  /// Whether an arm can be launched with nothing built. Null if this kind always needs a build.
  bool (*runs_unbuilt)(const BenchSpec&, const ArmSpec&) = nullptr;
};

/// The first kind is the default.
using KindSyntaxes = std::vector<const KindSyntax*>;

const KindSyntax& find_kind(const KindSyntaxes& kinds, const std::string& name);

/// Throws if measure.schedule is `turns`. A kind calls this if its program does its own timing,
/// since the program's clock runs on while it is paused.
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
