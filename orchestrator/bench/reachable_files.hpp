#pragma once

#include "bench/variant.hpp"
#include "store/cache.hpp"

// ablab cannot know which files a command reads, so all that it can reach count: calling a changed
// row a control would make a sound result invalid.

namespace ablab {

/// All in the variant's {build}.
NamedFiles own_files(const Variant& variant);

/// Adds the program and its libraries, as far as they lie outside the variant's folders. Throws
/// Refusal if it would load a library from elsewhere in the place of its own.
void add_outside_code(NamedFiles& files, const Variant& variant, const fs::path& program,
                      const Command& launch, const Cache& cache);

/// Adds the programs and scripts that these words name, as a shell or an interpreter would run
/// them.
void add_named_code(NamedFiles& files, const Variant& variant, const Strings& words);

}  // namespace ablab
