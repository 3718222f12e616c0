#pragma once

#include "llama/programs.hpp"

namespace ablab::llama {

/// Runs each arm's own llama-perplexity on bench.perplexity, with the cell's tier, model and flags.
/// Returns nothing for a generated model. Throws InputError if the text is too short.
std::vector<Quality> compare_perplexity(const Programs& programs, const Cell& cell,
                                        const fs::path& log);

}  // namespace ablab::llama
