#include "llama/models.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "exec/preload.hpp"
#include "ggml/staged_program.hpp"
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

std::string ModelGenerator::ask_ggml(const std::string& type) const {
  if (m_answers.contains(type)) {
    return m_answers[type];
  }
  const Variant& baseline = m_setup.variants[0];
  const ggml::StagedProgram program(
      baseline, ggml::find_own_program(baseline, m_setup.experiment.bench.kind), {});
  const ScratchFolder folder(m_setup.scratch);
  Strings key{"weights", std::to_string(k_generator_version), type};
  for (const auto& [name, file] : program.loaded_files(folder.path())) {
    append(key, name.starts_with("libggml") ? Strings{m_setup.cache.digest(file)} : Strings{});
  }
  return m_answers[type] = m_setup.cache.remember(key, [&] {
    // If the library is not preloaded, the program's main() runs. --help makes that harmless.
    Command command = program.set_up(folder.path(), {"--help"});
    command.timeout_s = m_setup.experiment.measure.timeout_s;
    preload(command, "quantizer");
    if (!type.empty()) {
      command.environment["ABLAB_WEIGHT_TYPE"] = type;
    }
    return output_of(command);
  });
}

Strings ModelGenerator::weight_types() const {
  return weight_types_among(split(ask_ggml(""), '\n'));
}

ggml::TensorType ModelGenerator::quantized_type(const std::string& name) const {
  const std::string answer = ask_ggml(name);
  const Strings head = search(answer.substr(0, 64), R"(\A(\d+) (\d+) (\d+)\n)");
  if (head.empty()) {
    throw OperationError(fmt::format(
        "the baseline's ggml cannot make weights of type {} in blocks. Give a GGUF file instead.",
        name));
  }
  return {.id = static_cast<uint32_t>(std::stoul(head[1])),
          .block_weights = std::stoull(head[2]),
          .block_bytes = std::stoull(head[3]),
          .pool = answer.substr(head[0].size())};
}

fs::path ModelGenerator::provide(const std::string& model) const {
  const auto parsed = parse_synthetic(model);
  if (!parsed) {
    return model;
  }
  if (parsed->needs_ggml() && weight_types().empty()) {
    throw OperationError(
        fmt::format("cannot generate {}, as the baseline loads no libggml to quantise it with. "
                    "Build it with shared libraries, or give a GGUF file.",
                    model));
  }
  if (parsed->needs_ggml()) {
    expect_weight_types(model, weight_types());
  }
  const auto type_of = [&](const std::string& name) {
    return parsed->needs_ggml() ? quantized_type(name) : ggml::random_bits_type(name);
  };
  const WeightTypes types{type_of(parsed->usual_type()), type_of(parsed->sensitive_type())};
  const std::string name = fs::path(model).filename().string();
  const std::string digest =
      parsed->needs_ggml() ? "-" + hash_parts({types.usual.pool, types.sensitive.pool}).substr(0, 8)
                           : "";
  const fs::path folder =
      m_setup.cache.models() / fmt::format("{}{}-v{}", name, digest, k_generator_version);
  fs::path file = folder / (name + ".gguf");
  Cache::provide(folder, [&] {
    const double start_s = now_s();
    write_synthetic_model(*parsed, types, file, [&](double done) {
      m_setup.observer.progress("generating " + model, (now_s() - start_s) * (1 / done - 1));
    });
  });
  m_setup.cache.use(folder);
  return file;
}

}  // namespace ablab::llama
