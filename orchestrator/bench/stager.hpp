#pragma once

#include "bench/variant.hpp"

namespace ablab {

struct StagedCommand {
  Command command;
  /// Throws Refusal if the process loaded code other than the files that were staged for it.
  std::function<void(const ProcessResult&)> verify = [](const ProcessResult& /*finished*/) {};
};

/// Sets a program up to run in one tier, such as AVX2. This base class is for projects without
/// tiers, and runs the program where it is.
class Stager {
public:
  virtual ~Stager() = default;

  /// `folder` must be an empty folder, and becomes the command's working folder.
  virtual StagedCommand stage(const Variant& variant, const Strings& argv,
                              const std::string& /*tier*/, const fs::path& folder) const {
    return {variant.command(argv, folder)};
  }
  /// The names of the variant's files that only other tiers of `program` load.
  virtual Strings files_of_other_tiers(const Variant& /*variant*/, const fs::path& /*program*/,
                                       const std::string& /*tier*/) const {
    return {};
  }
};

}  // namespace ablab
