#include "llama/offload.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "gpu/nvidia.hpp"
#include "llama/flags.hpp"

namespace ablab::llama {
namespace {

constexpr const char* k_layer_flags = "-ngl|--(?:n-)?gpu-layers";
constexpr const char* k_draft_model_flags = "-md|--model-draft|--spec-draft-model";
constexpr const char* k_draft_device_flags = "-devd|--device-draft|--spec-draft-device";
constexpr const char* k_draft_layer_flags = "-ngld|--(?:n-)?gpu-layers-draft|--spec-draft-ngl";

int layers_asked_for(const Strings& arguments, const std::string& flags, int all) {
  const std::string asked = value_of(arguments, flags);
  return is_digits(asked) && asked.size() <= 6 ? std::min(std::stoi(asked), all) : all;
}

}  // namespace

Devices listed_devices(const std::string& listing) {
  Devices devices;
  for (const Strings& line :
       search_all(listing, R"(^  ([A-Za-z]\w*): (.*) \(\d+ MiB, \d+ MiB free\))")) {
    devices.push_back({line[1], line[2]});
  }
  return devices;
}

Devices used_devices(const std::string& log) {
  Devices devices;
  // With -sm tensor, one "Meta" device stands for several real ones, and only their ids are logged.
  for (const char* pattern :
       {R"(: using device (?!Meta\()(\S+) \((.*?)\)(?: \(([^()]*)\))? - \d+ MiB free)",
        R"(: - device \d+: (\S+)()())"}) {
    for (const Strings& line : search_all(log, pattern)) {
      if (std::ranges::count(devices, line[1], &Device::id) == 0) {
        devices.push_back({line[1], line[2], gpu::pci_id(line[3])});
      }
    }
  }
  return devices;
}

bool rules_out_gpus(const Strings& arguments) {
  return value_of(arguments, k_layer_flags) == "0" ||
         value_of(arguments, "-dev|--device") == "none";
}

bool asks_for_gpus(const Strings& arguments) {
  return !value_of(arguments, k_layer_flags).empty() && !rules_out_gpus(arguments);
}

bool fits_devices(const std::string& log, size_t copies) {
  // Each process also needs a driver context and memory pools, which are not logged.
  constexpr double k_unlogged_mib = 512;
  std::map<std::string, double> needed_mib;
  for (const Strings& line : search_all(log, R"((\w+) +(?:\w+ +)?buffer size = +(\d{1,9}))")) {
    needed_mib[line[1]] += std::stod(line[2]);
  }
  return std::ranges::all_of(
      search_all(log, R"(: using device (\S+) .* - (\d{1,9}) MiB free)"), [&](const Strings& line) {
        return static_cast<double>(copies) * (needed_mib[line[1]] + k_unlogged_mib) <=
               std::stod(line[2]);
      });
}

void verify_offload(const Devices& devices, const Strings& arguments, const std::string& log,
                    const std::string& arm) {
  const Devices used = used_devices(log);
  const auto offloaded = search_all(log, R"(offloaded (\d{1,6})/(\d{1,6}) layers to GPU)");
  const std::string& name = devices.at(0).description;
  if (used.empty() || offloaded.empty()) {
    throw Refusal(fmt::format(
        "'{}' fell back to the CPU: its log shows no layers on {}. Check the driver.", arm, name));
  }
  const Strings of_draft = split(value_of(arguments, k_draft_device_flags), ',');
  for (const Device& device : used) {
    const auto wanted = std::ranges::find(devices, device.id, &Device::id);
    const auto differ = [](const std::string& one, const std::string& other) {
      return !one.empty() && !other.empty() && one != other;
    };
    if (wanted == devices.end()
            ? !contains(of_draft, device.id)
            : differ(wanted->description, device.description) || differ(wanted->pci, device.pci)) {
      throw Refusal(fmt::format(
          "'{}' ran on {}, and not just on {}: the devices' numbers have changed, or it cannot "
          "choose. Hide the other device, as CUDA_VISIBLE_DEVICES does.",
          arm, shown_device(device), shown_device(devices[0])));
    }
  }
  for (const Device& device : devices) {
    if (std::ranges::count(used, device.id, &Device::id) == 0) {
      throw Refusal(fmt::format("'{}' did not use {}. Check its arguments, such as -sm.", arm,
                                shown_device(device)));
    }
  }
  const bool has_draft = !value_of(arguments, k_draft_model_flags).empty();
  for (const Strings& line : offloaded) {
    const int layers = std::stoi(line[2]);
    const auto is_as_asked = [&](const char* flags) {
      return std::stoi(line[1]) == layers_asked_for(arguments, flags, layers);
    };
    if (!is_as_asked(k_layer_flags) && !(has_draft && is_as_asked(k_draft_layer_flags))) {
      throw Refusal(fmt::format(
          "'{}' has only {} of {} layers on {}. Free its memory, or ask for that many with -ngl.",
          arm, line[1], layers, name));
    }
  }
}

Strings device_arguments(const Devices& devices, const Strings& arguments,
                         const std::string& help) {
  Strings ids;
  std::ranges::transform(devices, std::back_inserter(ids), &Device::id);
  // llama-bench separates devices with "/", because a comma would start another test.
  const std::string list = ids.empty() ? "none" : join(ids, has_text(help, "--port") ? "," : "/");
  const std::string layers = ids.empty() ? "0" : "999";
  Strings added;
  const auto add = [&](const std::string& flags, const std::string& value) {
    const std::string flag = split(flags, '|')[0];
    if (value_of(arguments, flags).empty() && (flags == k_layer_flags || has_word(help, flag))) {
      append(added, {flag, value});
    }
  };
  add("-dev|--device", list);
  add(k_layer_flags, layers);
  if (!value_of(arguments, k_draft_model_flags).empty()) {
    add(k_draft_device_flags, list);
    add(k_draft_layer_flags, layers);
  }
  if (ids.empty() && !has_word(help, "-dev")) {
    // Without this flag, a GPU would process prompts even though it holds no layers.
    add("-nopo|--no-op-offload", "1");
  }
  return added;
}

}  // namespace ablab::llama
