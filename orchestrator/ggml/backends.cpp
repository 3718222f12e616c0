#include "ggml/backends.hpp"

#include <fmt/format.h>

#include "ggml/devices.hpp"
#include "ggml/shader_cache.hpp"
#include "gpu/nvidia.hpp"
#include "platform/system.hpp"
#include "record/kinds.hpp"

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

bool has_device_and_compiler(const std::string& backend) {
  if (backend == "vulkan") {
    // ggml uses a software Vulkan device only if GGML_VK_VISIBLE_DEVICES names it.
    return find_program("glslc") && (fs::exists("/dev/dri/renderD128") || has_driver("cuda") ||
                                     environment_value("GGML_VK_VISIBLE_DEVICES"));
  }
  const bool has_compiler = backend == "cuda"
                                ? find_program("nvcc") || find_program("/usr/local/cuda/bin/nvcc")
                                : find_program("hipcc") || find_program("/opt/rocm/bin/hipcc");
  return has_compiler && has_driver(backend);
}

/// Why ablab cannot measure the backend on any machine; empty if it can.
std::string why_unmeasurable(const std::string& backend) {
  Options reasons{{"metal", "it needs macOS, and ablab runs only on Linux"},
                  {"rpc", "it needs a server on another machine"}};
  return reasons[backend];
}

/// Returns the backend that a source file belongs to, such as "cuda" or "cpu"; empty if none. Older
/// trees have a single file for a backend instead of a folder.
std::string backend_of(const std::string& file) {
  const Strings name = search(
      file, R"(\A(?:ggml/)?(?:src/|include/)?(?|ggml-([a-z]+)/|(vulkan)-shaders/|)"
            R"(ggml-(cuda|metal|vulkan|sycl|opencl|cann|blas)[^/]*\.(?:c|cpp|cu|m|metal)\z))");
  return name.empty() ? "" : name[1];
}

Strings backends_of(const Strings& files) {
  Strings backends;
  for (const std::string& file : files) {
    add_unique(backends, backend_of(file));
  }
  std::erase(backends, "");
  return backends;
}

/// Like backends_of(), but CUDA's sources also count for HIP, which is built from them.
Strings backends_built_from(const Strings& files) {
  Strings backends = backends_of(files);
  if (contains(backends, "cuda")) {
    add_unique(backends, std::string("hip"));
  }
  return backends;
}

std::string option_for(const std::string& backend) {
  return replace_pattern(backend, ".+", R"(GGML_\U$&)");
}

bool runs_sources_of(const std::string& backend, const Variant& variant, const DeviceSpec& spec) {
  if (backend == "cpu") {
    return !offloads(spec);
  }
  const auto is_used = [&](const std::string& name) {
    const auto& cache = variant.build->project().cache;
    const auto option = cache.find(option_for(name));
    return spec.backend.empty() ? option != cache.end() && contains(split_words("on 1 true yes"),
                                                                    lower(option->second.value))
                                : spec.backend == name;
  };
  // HIP and MUSA are built from CUDA's sources.
  return is_used(backend) || (backend == "cuda" && (is_used("hip") || is_used("musa")));
}

std::string how_to_test(const std::string& backend, const BenchSpec& bench) {
  if (const std::string reason = why_unmeasurable(backend); !reason.empty()) {
    return fmt::format("{} cannot be tested, as {}.", backend, reason);
  }
  return fmt::format("To test {}, repeat the command with --set {}{}.", backend,
                     traits_of(bench).runs_any_command
                         ? fmt::format("build.cmake.{}=ON", option_for(backend))
                         : "bench.backend=" + backend,
                     has_driver(backend) ? "" : " on a machine with such a GPU");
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
  if (cards.empty() || spec.backend != "cuda" || !experiment.bench.line.empty() ||
      environment_value(filter) || arm.env.contains(filter) ||
      experiment.bench.env.contains(filter)) {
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

/// Returns the CUDA architectures of the cards in use, so that only those are compiled. Without
/// GGML_NATIVE, ggml's default is seven architectures, which may not include these.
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
    if (spec.backend == "metal") {
      throw Refusal(fmt::format(
          "the backend 'metal' cannot be measured, as {}. For the CPU, set bench.backend to cpu.",
          why_unmeasurable(spec.backend)));
    }
    const std::string option = option_for(spec.backend);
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
  Strings changed = backends_built_from(files);
  std::erase(changed, "rpc");
  if (changed.empty() || contains(changed, "cpu")) {
    return {};
  }
  const bool edits_shared_code = std::ranges::any_of(files, [](const std::string& file) {
    return backend_of(file).empty() && !search(file, R"(\A(ggml/)?src/.*\.(c|cpp|h)\z)").empty();
  });
  // The usual backends come first, as the others need a toolkit that few machines have.
  Strings candidates = split_words("cuda hip vulkan");
  append(candidates, changed);
  for (const std::string& backend : candidates) {
    // If shared code changed too, prefer the CPU to a backend that may not work here.
    const bool is_likely = !edits_shared_code || backend == "cuda" || backend == "hip" ||
                           (backend == "vulkan" && has_device_and_compiler(backend));
    if (contains(changed, backend) && is_likely && has_driver(backend) &&
        why_unmeasurable(backend).empty()) {
      return backend;
    }
  }
  return edits_shared_code ? "" : changed[0];
}

std::string backend_of_machine() {
  const Strings backends = split_words("cuda hip vulkan");
  const auto found = std::ranges::find_if(backends, has_device_and_compiler);
  return found == backends.end() ? "" : *found;
}

bool has_gpu() {
  return fs::exists("/dev/dri/renderD128") || has_driver("cuda") || has_driver("hip");
}

Strings backends_to_review(const Strings& files) {
  const std::string first = backend_changed_by(files);
  Strings backends{first.empty() ? "cpu" : first};
  const Strings changed = backends_built_from(files);
  for (const std::string& backend : split_words("cuda hip vulkan")) {
    if (contains(changed, backend) && has_device_and_compiler(backend)) {
      add_unique(backends, backend);
    }
  }
  return backends;
}

Warnings warn_of_untested_backends(const Experiment& experiment,
                                   const std::vector<Variant>& variants) {
  const BenchSpec& bench = experiment.bench;
  Strings files;
  for (const Variant& variant : variants) {
    append(files, variant.changed_files);
  }
  Strings untested = backends_of(files);
  std::erase_if(untested, [&](const std::string& backend) {
    if (contains(experiment.reviewed_backends, backend) ||
        (backend == "cuda" && contains(experiment.reviewed_backends, "hip"))) {
      return true;
    }
    // An arm without a CMake build does not count, because its backends are unknown.
    return std::ranges::any_of(variants, [&](const Variant& variant) {
      return variant.build &&
             (variant.is_built_in_tree() ||
              runs_sources_of(backend, variant, device_spec_of(bench, variant.arm)));
    });
  });
  if (untested.empty()) {
    return {};
  }
  const Strings steps = transformed(
      untested, [&](const std::string& backend) { return how_to_test(backend, bench); });
  return {
      {"backend-untested", fmt::format("The change edits {} that this run does not test: {}. {}",
                                       untested.size() > 1 ? "backends" : "a backend",
                                       join(untested, ", "), join(steps, " "))}};
}

}  // namespace ablab::ggml
