#include "ggml/devices.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "gpu/nvidia.hpp"

namespace ablab::ggml {
namespace {

/// Device ids start with their backend's name, with these exceptions.
std::string id_prefix(const std::string& backend) {
  const Options others{
      {"hip", "rocm"}, {"metal", "mtl"}, {"opencl", "gpuopencl"}, {"hexagon", "htp"}};
  return others.contains(backend) ? others.at(backend) : backend;
}

}  // namespace

std::string shown_device(const Device& device) {
  return printable(fmt::format("{} ({}{}{})", device.description,
                               replace_pattern(lower(device.id), R"(\d+\z)", ""),
                               device.pci.empty() ? "" : " at ", device.pci));
}

DeviceSpec device_spec_of(const BenchSpec& bench, const ArmSpec& arm) {
  return arm.device.is_set() ? arm.device : bench.device;
}

bool offloads(const DeviceSpec& spec) {
  return spec.is_set() && !contains(Strings{"cpu", "blas", "zendnn"}, spec.backend);
}

Devices matching_devices(const DeviceSpec& wanted, const Devices& all) {
  Devices matches;
  std::ranges::copy_if(all, std::back_inserter(matches), [&](const Device& device) {
    const auto fits = [&](const std::string& name) {
      return gpu::pci_id(name).empty() ? has_text(lower(device.description), lower(name))
                                       : gpu::pci_id(name) == device.pci;
    };
    return lower(device.id).starts_with(id_prefix(wanted.backend)) &&
           (wanted.names.empty() || std::ranges::any_of(wanted.names, fits));
  });
  return matches;
}

void put_integrated_last(Devices& devices, const std::string& log) {
  Strings integrated;
  for (const Strings& line : search_all(log, R"(ggml_vulkan: (\d+) = .* \| uma: 1)")) {
    integrated.push_back("Vulkan" + line[1]);
  }
  std::ranges::stable_sort(devices, {},
                           [&](const Device& one) { return contains(integrated, one.id); });
}

Devices choose_devices(const DeviceSpec& wanted, const Devices& all, const std::string& arm) {
  Strings shown;
  std::ranges::transform(all, std::back_inserter(shown), shown_device);
  const std::string seen = all.empty() ? "none" : join(shown, ", ");
  Devices chosen;
  for (const std::string& name : wanted.names.empty() ? Strings{""} : wanted.names) {
    const Devices matches = matching_devices({wanted.backend, {name}}, all);
    const std::string asked = trim(fmt::format("{} device {}", wanted.backend, name));
    if (matches.empty()) {
      throw Refusal(
          fmt::format("'{}' has no {}, so it would run on the CPU. Its devices: {}. Check the "
                      "driver, the build's options, and bench.backend and bench.device.",
                      arm, asked, seen));
    }
    if (matches.size() > 1 || std::ranges::count(chosen, matches[0].id, &Device::id) > 0) {
      throw Refusal(
          fmt::format("'{}' has more than one {}: {}. Give a PCI id, or more of its name, in "
                      "bench.device. A list of them splits the model.",
                      arm, matches.size() > 1 ? asked : "name for one device", seen));
    }
    chosen.push_back(matches[0]);
  }
  return chosen;
}

}  // namespace ablab::ggml
