#include "ggml/backends.hpp"

#include <fmt/format.h>

#include "ggml/devices.hpp"
#include "ggml/shader_cache.hpp"
#include "gpu/nvidia.hpp"

namespace ablab::ggml {
namespace {

constexpr const char* k_architectures = "CMAKE_CUDA_ARCHITECTURES";

bool has_driver(const std::string& backend) {
  const auto has_any = [](const Strings& files) {
    return std::ranges::any_of(files, [](const std::string& file) { return fs::exists(file); });
  };
  if (backend == "cuda") {
    return !gpu::nvidia_cards().empty() || has_any({"/dev/nvidiactl", "/dev/nvgpu"});
  }
  return backend != "hip" || has_any({"/dev/kfd", "/dev/dxg"});
}

bool sets_option(const Experiment& experiment, const std::string& name) {
  const auto has_it = [&](const auto& part) { return part.cmake.contains(name); };
  return has_it(experiment.build) || std::ranges::any_of(experiment.arms, has_it);
}

void expect_option(const std::string& backend, const std::string& option, const TreeReader& read) {
  if (!has_word(read("ggml/CMakeLists.txt") + read("CMakeLists.txt"), option)) {
    throw Refusal(
        fmt::format("the sources have no option {}, so they cannot build the backend '{}'. Name "
                    "one such as cuda, hip, vulkan or sycl, or start from a newer commit.",
                    option, backend));
  }
}

/// The cards that the arm may use. Throws Refusal if its choice among them is not clear.
std::vector<gpu::Card> cards_for(const Experiment& experiment, const ArmSpec& arm) {
  std::vector<gpu::Card> cards = gpu::nvidia_cards();
  const DeviceSpec spec = device_spec_of(experiment.bench, arm);
  const char* filter = "CUDA_VISIBLE_DEVICES";
  if (cards.empty() || spec.backend != "cuda" || environment_value(filter) ||
      arm.env.contains(filter) || experiment.bench.env.contains(filter)) {
    return cards;
  }
  Devices devices;
  for (const gpu::Card& card : cards) {
    devices.push_back({fmt::format("CUDA{}", devices.size()), card.name, card.pci});
  }
  const Devices chosen = choose_devices(spec, devices, arm.name);
  std::erase_if(cards, [&](const gpu::Card& card) {
    return std::ranges::count(chosen, card.pci, &Device::pci) == 0;
  });
  return cards;
}

/// Without GGML_NATIVE, ggml would build seven, and leave some GPUs to compile at run time.
std::string cuda_architectures(const Experiment& experiment) {
  Strings names;
  for (const ArmSpec& arm : experiment.arms) {
    if (device_spec_of(experiment.bench, arm).backend == "cuda" ||
        sets_option(experiment, "GGML_CUDA")) {
      for (const gpu::Card& card : cards_for(experiment, arm)) {
        add_unique(names, card.architecture + "-real");
      }
    }
  }
  return names.empty() && has_driver("cuda") ? "native" : join(names, ";");
}

}  // namespace

void add_backends(const Experiment& experiment, const std::vector<TreeReader>& trees,
                  BuildDefaults& defaults) {
  for (const ArmSpec& arm : experiment.arms) {
    const DeviceSpec spec = device_spec_of(experiment.bench, arm);
    if (!is_built(arm) || spec.backend.empty() || spec.backend == "cpu") {
      continue;
    }
    const std::string option = replace_pattern(spec.backend, ".+", R"(GGML_\U$&)");
    defaults.options[option] = "ON";
    for (const TreeReader& read : trees) {
      expect_option(spec.backend, option, read);
    }
    const std::string targets = spec.backend == "cuda" ? k_architectures : "GPU_TARGETS";
    if (!sets_option(experiment, targets) && !has_driver(spec.backend)) {
      throw Refusal(fmt::format(
          "this machine has no GPU for the backend '{}'. Check the driver, or use another machine "
          "with --ssh. To build it all the same, name an architecture in build.cmake.{}.",
          spec.backend, targets));
    }
  }
  const auto is_on = [&](const char* option) {
    return defaults.options.contains(option) || sets_option(experiment, option);
  };
  if (const std::string own = is_on("GGML_CUDA") ? cuda_architectures(experiment) : "";
      !own.empty()) {
    defaults.options[k_architectures] = own;
  }
  defaults.prelude += is_on("GGML_VULKAN") ? shader_cache_prelude() : "";
}

std::string backend_changed_by(const Strings& files) {
  Strings backends;
  for (const std::string& file : files) {
    const Strings folder = search(file, R"(\Aggml/src/ggml-([a-z]+)/)");
    if (!folder.empty() && folder[1] != "rpc") {
      add_unique(backends, folder[1]);
    }
  }
  if (backends.empty() || contains(backends, "cpu")) {
    return {};
  }
  // HIP is built from CUDA's sources.
  append(backends, contains(backends, "cuda") ? Strings{"hip"} : Strings{});
  for (const std::string& usual : split_words("cuda hip vulkan")) {
    if (contains(backends, usual) && has_driver(usual)) {
      return usual;
    }
  }
  return backends[0];
}

}  // namespace ablab::ggml
