#pragma once

#include <exception>
#include <filesystem>

#include "record/analysis.hpp"
#include "record/samples.hpp"

namespace ablab {

/// A stored run, with its samples and their analysis.
struct Result {
  std::filesystem::path folder;
  Run run;
  Samples samples;
  Analysis analysis;
  /// The error that ended the measuring early, if any. The samples taken before it are kept.
  std::exception_ptr failure;
};

}  // namespace ablab
