#pragma once

#include <fmt/format.h>
#include "git/upstream.hpp"
#include "pipeline/run_log.hpp"
#include "store/cache.hpp"

namespace ablab {

/// What the stages work with. It must outlive their values. Hold the MachineLock while using it.
struct PipelineContext {
  PipelineContext(Cache& its_cache, Observer& observer)
      : cache(its_cache), log(observer), upstreams(cache.clones(), log), scratch(cache.scratch()) {}

  Cache& cache;
  RunLog log;
  git::Upstreams upstreams;
  ScratchFolder scratch;
  /// Starts the id of each batch of builds.
  const std::string id = fmt::format("{}-{}", utc_now("%FT%T"), scratch.path().filename().string());
  size_t batches = 0;
};

}  // namespace ablab
