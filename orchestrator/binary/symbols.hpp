#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "platform/files.hpp"

namespace ablab {

struct FunctionSymbol {
  /// Mangled.
  std::string name;
  uint64_t address = 0;
  uint64_t bytes = 0;
};

/// By address, one for each; of aliases, the first name in the alphabet. A stripped file gives its
/// exported functions, and a file that is not ELF gives none.
std::vector<FunctionSymbol> read_functions(const fs::path& file);

/// A C++ name as written in source; any other name as it is.
std::string demangle(const std::string& name);

}  // namespace ablab
