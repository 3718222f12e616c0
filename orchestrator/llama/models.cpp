#include "llama/models.hpp"

#include <fmt/format.h>

#include "llama/gguf.hpp"

namespace ablab::llama {

std::string model_name(const Strings& models, size_t index) {
  const auto file_name = [](const std::string& model) {
    return fs::path(model).filename().string();
  };
  const std::string& model = models[index];
  if (is_synthetic(model)) {
    return model;
  }
  return std::ranges::count(models, file_name(model), file_name) == 1
             ? file_name(model)
             : fmt::format("{} ({})", file_name(model), index + 1);
}

fs::path provide_model(const std::string& model, Cache& cache, Observer& observer) {
  if (!is_synthetic(model)) {
    return model;
  }
  const std::string name = fs::path(model).filename().string();
  const fs::path folder = cache.models() / fmt::format("{}-v{}", name, k_generator_version);
  fs::path file = folder / (name + ".gguf");
  Cache::provide(folder, [&] {
    observer.note("generating " + model);
    write_synthetic_model(synthetic_model(model), file);
  });
  cache.use(folder);
  return file;
}

}  // namespace ablab::llama
