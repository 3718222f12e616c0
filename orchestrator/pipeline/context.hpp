#pragma once

#include <fmt/format.h>
#include "git/upstream.hpp"
#include "pipeline/run_log.hpp"
#include "store/cache.hpp"

namespace ablab {

/// State that all stages share. The context must outlive the stages' results. Hold the MachineLock
/// while using the context.
struct PipelineContext {
  PipelineContext(Cache& its_cache, Observer& observer)
      : cache(its_cache), log(observer), upstreams(cache.clones(), log), scratch(cache.scratch()) {}

  Cache& cache;
  RunLog log;
  git::Upstreams upstreams;
  ScratchFolder scratch;
  /// Names this context. Builds that are made together get a batch id that starts with this name.
  const std::string id = fmt::format("{}-{}", utc_now("%FT%T"), scratch.path().filename().string());
  size_t batches = 0;
};

}  // namespace ablab
