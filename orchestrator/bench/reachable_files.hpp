#pragma once

#include "bench/variant.hpp"
#include "store/cache.hpp"

// Lists the files that a command could load. The lists err on the side of too many: if a changed
// file were missed, the arms would seem identical, and a real difference would look like an error.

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
