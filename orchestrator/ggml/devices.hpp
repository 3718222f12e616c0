#pragma once

#include "record/experiment.hpp"

// GPUs and other devices. Their numbers can swap between two launches, so they are chosen and
// verified by description and PCI id.

namespace ablab::ggml {

struct Device {
  /// Such as "CUDA0".
  std::string id;
  /// Such as "NVIDIA GeForce RTX 4090".
  std::string description;
  /// Empty if it is not known.
  std::string pci;
};
using Devices = std::vector<Device>;

/// Such as "Tesla T4 (cuda at 0000:01:00.0)".
std::string shown_device(const Device& device);

/// The arm's own choice, or else the experiment's.
DeviceSpec device_spec_of(const BenchSpec& bench, const ArmSpec& arm);

/// Whether a model's layers are offloaded to this device. BLAS only helps the CPU.
bool offloads(const DeviceSpec& spec);

/// Returns the wanted backend's devices. If names are given, a device must match one of them.
Devices matching_devices(const DeviceSpec& wanted, const Devices& all);
/// Puts the GPUs that ggml's log shows to be integrated after the others, as llama.cpp prefers a
/// discrete one.
void put_integrated_last(Devices& devices, const std::string& log);
/// Returns one device for each wanted name. Throws Refusal unless exactly one matches each.
Devices choose_devices(const DeviceSpec& wanted, const Devices& all, const std::string& arm);

}  // namespace ablab::ggml
