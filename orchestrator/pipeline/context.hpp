#pragma once

#include <fmt/format.h>
#include "exec/executor.hpp"
#include "git/upstream.hpp"
#include "pipeline/run_log.hpp"
#include "store/cache.hpp"

namespace ablab {

/// What the stages work with. It must outlive their values. Hold the MachineLock while using it.
struct PipelineContext {
  PipelineContext(Cache& its_cache, Observer& observer,
                  const Executor& its_executor = local_executor())
      : cache(its_cache),
        log(observer),
        executor(its_executor),
        upstreams(cache.clones(), log),
        scratch(cache.scratch()) {}

  Cache& cache;
  RunLog log;
  /// Starts all processes that run the subject's code.
  const Executor& executor;
  git::Upstreams upstreams;
  ScratchFolder scratch;
  /// Starts the id of each batch of builds.
  const std::string id = fmt::format("{}-{}", utc_now("%FT%T"), scratch.path().filename().string());
  size_t batches = 0;
};

}  // namespace ablab
