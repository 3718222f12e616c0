#pragma once

#include "build/build.hpp"
#include "build/recorded_programs.hpp"

namespace ablab {

/// One side of the comparison (an arm), as built for one entry of the experiment's matrix.
struct Variant {
  ArmSpec arm;
  /// Nothing for a prebuilt arm.
  std::optional<cmake::Build> build;
  /// The folder that the placeholder {source} stands for; empty for a prebuilt arm.
  fs::path source;
  /// The files in which its source differs from the baseline's.
  Strings changed_files;
  /// The variables of bench.env and of the arm, with placeholders filled in.
  Environment environment;
  std::optional<SandboxRules> sandbox;
  /// Whether its commands also get the user's variables, as a command typed in a shell would.
  bool inherits_environment = false;

  /// The folder that the placeholder {build} stands for.
  fs::path folder() const { return build ? build->folder() : arm.prebuilt; }
  /// Whether build.run built it, so that {build} and {source} are one folder.
  bool is_built_in_tree() const { return build && build->is_in_tree(); }
  /// The programs that `go test` or `cargo bench` would have started.
  std::vector<cmake::RecordedProgram> recorded_programs() const {
    return build ? cmake::recorded_programs(build->root()) : std::vector<cmake::RecordedProgram>{};
  }
  /// A command that runs the variant's code. Its environment has only PATH, HOME, the variables
  /// that select GPUs, and the arm's own variables.
  Command command(Strings argv = {}, const fs::path& working_folder = {}) const;
  /// Replaces the variant's folders and `working_folder` in the output with "<arm>", so that paths
  /// do not make the arms' outputs differ.
  std::string without_own_folders(std::string output, const fs::path& working_folder) const;
  /// Sets `environment`. Call it once `build` and `source` are known.
  void fill_environment(const Experiment& experiment);
  /// The values of {build}, {source}, {arm} and {experiment}.
  Options placeholders(const Experiment& experiment) const;
};

/// Fills in {name} for each of the values, in one pass. Other braces are left alone.
std::string fill_placeholders(const std::string& text, const Options& values);
Strings fill_each(Strings texts, const Options& values);

}  // namespace ablab
