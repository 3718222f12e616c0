#pragma once

#include "experiment/kind.hpp"
#include "llama/server.hpp"

namespace ablab::llama {

struct ServerSettings {
  std::vector<Workload> workloads;
  /// More fields for each request.
  Options request;
  double startup_s = 10 * 60;
};

KindSyntax server_syntax();

}  // namespace ablab::llama
