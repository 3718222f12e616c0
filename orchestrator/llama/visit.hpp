#pragma once

#include "base/random.hpp"
#include "llama/server_keys.hpp"
#include "record/samples.hpp"

// The requests that a user's own server gets in one launch. They name no sampler, so the line's
// settings hold. They are timed from outside, as a server's own figures change their meaning over
// the years.

namespace ablab::llama {

struct VisitPlan {
  /// Without workloads, a visit is a chat, a long prompt, a follow-up to it, and several clients.
  ServerSettings settings;
  size_t clients = 1;
  size_t long_prompt_tokens = 0;
};

std::vector<Metric> metrics_of(const VisitPlan& plan);

/// Gives a value for each metric. Throws BadOutput.
Launch visit(Server& server, const VisitPlan& plan, Random random);

}  // namespace ablab::llama
