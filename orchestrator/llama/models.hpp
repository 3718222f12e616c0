#pragma once

#include "base/observer.hpp"
#include "record/run.hpp"
#include "store/cache.hpp"

namespace ablab::llama {

/// What reports call the model at this index: its file name, made longer if another shares it.
std::string model_name(const Strings& models, size_t index);

/// The GGUF file of a path or a synthetic name, generated if need be.
fs::path provide_model(const std::string& model, Cache& cache, Observer& observer);

/// All files of a model that is split as llama-gguf-split does; otherwise just `file`.
std::vector<fs::path> shards_of(const fs::path& file);

}  // namespace ablab::llama
