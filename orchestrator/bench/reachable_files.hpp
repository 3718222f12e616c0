#pragma once

#include "bench/variant.hpp"
#include "store/cache.hpp"

// Lists the files that a command could load. ablab cannot always know which ones it reads, so all
// of them count. Missing one could make a changed row a control, and a sound result invalid.

namespace ablab {

/// All files in the variant's {build}.
NamedFiles own_files(const Variant& variant);

/// Adds the program and its libraries, where they lie outside the variant's folders. Throws Refusal
/// if the program would load an outside library instead of the variant's own copy.
void add_outside_code(NamedFiles& files, const Variant& variant, const fs::path& program,
                      const Command& launch, const Cache& cache);

/// Adds the programs and scripts that these words name, as a shell or an interpreter would run
/// them.
void add_named_code(NamedFiles& files, const Variant& variant, const Strings& words);

}  // namespace ablab
