#pragma once

#include <fmt/format.h>
#include "git/upstream.hpp"
#include "pipeline/run_log.hpp"
#include "store/cache.hpp"

namespace ablab {

/// State that all stages share. It must outlive the values that they return. Hold the MachineLock
/// while using it.
struct PipelineContext {
  PipelineContext(Cache& its_cache, Observer& observer)
      : cache(its_cache), log(observer), upstreams(cache.clones(), log), scratch(cache.scratch()) {}

  Cache& cache;
  RunLog log;
  git::Upstreams upstreams;
  ScratchFolder scratch;
  /// The prefix of the id of every batch of builds that this context makes.
  const std::string id = fmt::format("{}-{}", utc_now("%FT%T"), scratch.path().filename().string());
  size_t batches = 0;
};

}  // namespace ablab
