#include "llama/devices.hpp"

#include <fmt/format.h>

#include "base/error.hpp"

namespace ablab::llama {
namespace {

/// A backend's devices mostly bear its name.
std::string id_prefix(const std::string& backend) {
  const Options others{
      {"hip", "rocm"}, {"metal", "mtl"}, {"opencl", "gpuopencl"}, {"hexagon", "htp"}};
  return others.contains(backend) ? others.at(backend) : backend;
}

std::optional<int> layers_asked_for(const Strings& arguments) {
  const auto asked = search_all(join(arguments, " "), R"((?:-ngl|gpu-layers) (\S{1,6})(?!\S))");
  return !asked.empty() && is_digits(asked.back()[1]) ? std::optional(std::stoi(asked.back()[1]))
                                                      : std::nullopt;
}

}  // namespace

DeviceSpec device_spec_of(const BenchSpec& bench, const ArmSpec& arm) {
  return arm.device.is_set() ? arm.device : bench.device;
}

bool offloads(const DeviceSpec& spec) {
  return spec.is_set() && !contains(Strings{"cpu", "blas", "zendnn"}, spec.backend);
}

Device choose_device(const DeviceSpec& wanted, const std::string& listing, const std::string& arm) {
  Strings all;
  std::vector<Device> matches;
  for (const Strings& line :
       search_all(listing, R"(^  ([A-Za-z]\w*): (.*) \(\d+ MiB, \d+ MiB free\))")) {
    all.push_back(fmt::format("{} ({})", line[2], replace_pattern(lower(line[1]), R"(\d+\z)", "")));
    if (lower(line[1]).starts_with(id_prefix(wanted.backend)) &&
        has_text(lower(line[2]), lower(wanted.name))) {
      matches.push_back({line[1], line[2]});
    }
  }
  if (matches.size() == 1) {
    return matches[0];
  }
  const std::string asked = trim(fmt::format("{} device {}", wanted.backend, wanted.name));
  const std::string seen = all.empty() ? "none" : join(all, ", ");
  throw Refusal(
      matches.empty()
          ? fmt::format("'{}' has no {}, so it would run on the CPU. Its devices: {}. Check the "
                        "driver, the build's options, and bench.backend and bench.device.",
                        arm, asked, seen)
          : fmt::format("'{}' has more than one {}: {}. Give more of its name in bench.device, or "
                        "hide twins in the arm's env, as CUDA_VISIBLE_DEVICES does by UUID.",
                        arm, asked, seen));
}

void verify_offload(const Device& device, const Strings& arguments, const std::string& log,
                    const std::string& arm) {
  const auto used = search_all(log, R"(: using device (\S+ \(.*))");
  const auto offloaded = search_all(log, R"(offloaded (\d{1,6})/(\d{1,6}) layers to GPU)");
  if (used.empty() || offloaded.empty()) {
    throw Refusal(
        fmt::format("'{}' fell back to the CPU: its log shows no layers on {}. Check the driver.",
                    arm, device.description));
  }
  for (const Strings& line : used) {
    if (!line[1].starts_with(fmt::format("{} ({})", device.id, device.description))) {
      throw Refusal(fmt::format(
          "'{}' ran on {}, and not on {}: the devices' numbers have changed. Hide the other "
          "device in the arm's env.",
          arm, printable(line[1]), device.description));
    }
  }
  for (const Strings& line : offloaded) {
    const int layers = std::stoi(line[2]);
    if (std::stoi(line[1]) != std::min(layers_asked_for(arguments).value_or(layers), layers)) {
      throw Refusal(fmt::format(
          "'{}' has only {} of {} layers on {}. Free its memory, or ask for that many with -ngl.",
          arm, line[1], layers, device.description));
    }
  }
}

}  // namespace ablab::llama
