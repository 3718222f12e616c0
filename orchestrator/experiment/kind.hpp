#pragma once

#include "experiment/codecs.hpp"

namespace ablab {

/// What one value of bench.kind means for the experiment file.
struct KindSyntax {
  std::string name;
  /// The section before its keys are read.
  BenchSpec defaults;
  /// Those of `bench` beyond the keys that every kind has.
  Keys<BenchSpec> keys;
  /// Checks the whole file, once it has been read, against this kind's rules. May be null.
  void (*check)(const Node& root, const Experiment&) = nullptr;
  /// Reads the names of tests, by which predictions are filtered.
  Strings (*read_tests)(const Node&) = read_names;
  /// Whether an arm can be launched with nothing built. Null if none can.
  bool (*runs_unbuilt)(const BenchSpec&, const ArmSpec&) = nullptr;
};

/// The first is the default.
using KindSyntaxes = std::vector<const KindSyntax*>;

const KindSyntax& find_kind(const KindSyntaxes& kinds, const std::string& name);

/// For a kind whose program does its own timing.
void refuse_turns(const Node& root, const Experiment& experiment);

/// The struct in which a kind keeps the values of its own keys.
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
