#pragma once

#include "base/random.hpp"
#include "llama/server_keys.hpp"
#include "record/samples.hpp"

// A visit is the set of requests that a user's own server gets in one launch. They set no sampling
// options, so those on the user's line apply. ablab times them itself, because the meaning of the
// server's own timings differs between versions.

namespace ablab::llama {

struct VisitPlan {
  /// Without workloads, a visit is a chat, a long prompt, a follow-up to it, and several clients.
  ServerSettings settings;
  size_t clients = 1;
  size_t long_prompt_tokens = 0;
};

std::vector<Metric> metrics_of(const VisitPlan& plan);

/// Sends the requests, and returns a value for each of metrics_of(). Throws BadOutput.
Launch visit(Server& server, const VisitPlan& plan, Random random);

}  // namespace ablab::llama
