#pragma once

#include "base/random.hpp"
#include "llama/server_keys.hpp"
#include "record/samples.hpp"

// A visit is the set of requests sent to the user's server in one launch. The requests set no
// sampling options, so the server's own flags apply. ablab times the requests itself, because the
// timings that the server reports differ in meaning between versions.

namespace ablab::llama {

struct VisitPlan {
  /// With no workloads here, ablab sends a chat, a long prompt, a follow-up, and parallel requests.
  ServerSettings settings;
  size_t clients = 1;
  size_t long_prompt_tokens = 0;
};

std::vector<Metric> metrics_of(const VisitPlan& plan);

/// Sends the requests, and returns a value for each of metrics_of(). Throws BadOutput.
Launch visit(Server& server, const VisitPlan& plan, Random random);

}  // namespace ablab::llama
