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

std::vector<fs::path> shards_of(const fs::path& file) {
  const Strings parts = search(file.string(), R"(\A(.*)-\d{5}(-of-(\d{5})\.gguf)\z)");
  std::vector<fs::path> shards{file};
  for (int number = 1; !parts.empty() && number <= std::stoi(parts[3]); ++number) {
    if (const fs::path shard = fmt::format("{}-{:05}{}", parts[1], number, parts[2]);
        fs::exists(shard)) {
      add_unique(shards, shard);
    }
  }
  return shards;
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
