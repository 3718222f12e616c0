#pragma once

#include "record/experiment.hpp"

// GPUs and other devices. Their numbers can swap between two launches, so they are chosen and
// verified by description and PCI id.

namespace ablab::llama {

struct Device {
  /// Such as "CUDA0".
  std::string id;
  /// Such as "NVIDIA GeForce RTX 4090".
  std::string description;
  /// Empty if it is not known.
  std::string pci;
};
using Devices = std::vector<Device>;

/// The arm's own choice, or else the experiment's.
DeviceSpec device_spec_of(const BenchSpec& bench, const ArmSpec& arm);

/// Whether a model's layers move to it. BLAS only helps the CPU.
bool offloads(const DeviceSpec& spec);

/// From the output of --list-devices, which has no PCI ids.
Devices listed_devices(const std::string& listing);
/// From the log of loading a model.
Devices used_devices(const std::string& log);

/// Those of the backend that fit any of the names.
Devices matching_devices(const DeviceSpec& wanted, const Devices& all);
/// One for each name. Throws Refusal unless just one fits each.
Devices choose_devices(const DeviceSpec& wanted, const Devices& all, const std::string& arm);

/// What sends the model, and a draft model, to these devices, or keeps them off all if there are
/// none. It leaves out what `arguments` say already, and the flags that `help` lacks.
Strings device_arguments(const Devices& devices, const Strings& arguments, const std::string& help);

/// Throws Refusal unless the log shows these devices alone, with all layers or with as many as the
/// arguments ask for.
void verify_offload(const Devices& devices, const Strings& arguments, const std::string& log,
                    const std::string& arm);

}  // namespace ablab::llama
