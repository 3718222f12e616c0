#pragma once

#include "binary/symbols.hpp"
#include "record/run.hpp"

namespace ablab {

struct Instruction {
  uint64_t address = 0;
  /// As objdump prints it.
  std::string text;
};

/// A function's code with all that depends on its place left out: padding, and the addresses of
/// its own instructions, of other functions and of data. For x86-64 and AArch64.
Strings position_free(const FunctionSymbol& function, const std::vector<Instruction>& code);

/// The functions whose code differs between two builds of a file, the largest change first.
/// Throws OperationError if objdump is missing or fails.
std::vector<FunctionChange> changed_functions(const fs::path& baseline, const fs::path& file);

}  // namespace ablab
