#pragma once

#include "bench/variant.hpp"
#include "store/cache.hpp"

// Lists the files that a command could load. When in doubt, a file is included. Missing a changed
// file would make the arms seem identical, so a real speed difference would be taken for an error.

namespace ablab {

/// All files in the variant's {build}.
NamedFiles own_files(const Variant& variant);

/// Adds the program and its libraries, where they lie outside the variant's folders. Throws Refusal
/// if the program would load an outside library instead of the variant's own copy.
void add_outside_code(NamedFiles& files, const Variant& variant, const fs::path& program,
                      const Command& launch, const Cache& cache);

/// Adds each program or script that one of these words names, such as "sed" or "/opt/run.py".
void add_named_code(NamedFiles& files, const Variant& variant, const Strings& words);

}  // namespace ablab
