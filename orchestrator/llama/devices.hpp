#pragma once

#include "record/experiment.hpp"

// GPUs and other devices. Their numbers can swap between two launches, so they are chosen and
// verified by description.

namespace ablab::llama {

struct Device {
  /// Such as "CUDA0".
  std::string id;
  /// Such as "NVIDIA GeForce RTX 4090".
  std::string description;
};

/// The arm's own choice, or else the experiment's.
DeviceSpec device_spec_of(const BenchSpec& bench, const ArmSpec& arm);

/// Whether a model's layers move to it. BLAS only helps the CPU.
bool offloads(const DeviceSpec& spec);

/// From the output of --list-devices. Throws Refusal unless just one matches.
Device choose_device(const DeviceSpec& wanted, const std::string& listing, const std::string& arm);

/// Throws Refusal unless the log shows this device alone, with all layers or with as many as the
/// arguments ask for.
void verify_offload(const Device& device, const Strings& arguments, const std::string& log,
                    const std::string& arm);

}  // namespace ablab::llama
