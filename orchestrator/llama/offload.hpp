#pragma once

#include "ggml/devices.hpp"

// The flags that move a model's layers to devices, and the log lines that show where they went.

namespace ablab::llama {

using ggml::Device;
using ggml::Devices;

/// Parses the output of --list-devices, which has no PCI ids.
Devices listed_devices(const std::string& listing);
/// Parses the log that llama.cpp prints while it loads a model.
Devices used_devices(const std::string& log);

/// Returns the flags that put the model and any draft model on `devices`. No devices means the CPU.
/// Omits flags that are already in `arguments`, and flags that `help` does not list.
Strings device_arguments(const Devices& devices, const Strings& arguments, const std::string& help);

/// Whether the arguments keep all layers on the CPU.
bool rules_out_gpus(const Strings& arguments);
bool asks_for_gpus(const Strings& arguments);

/// Whether each device has room for `copies` times the buffers that the log lists. Some drivers do
/// not fail when a device is full, but silently use host memory.
bool fits_devices(const std::string& log, size_t copies);

/// Throws Refusal unless the log shows that the model went to the requested devices. All layers
/// must be there, or as many as `arguments` asks for.
void verify_offload(const Devices& devices, const Strings& arguments, const std::string& log,
                    const std::string& arm);

}  // namespace ablab::llama
