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

/// Returns the flags that put the model, and any draft model, on these devices, or on the CPU if
/// there are none. Leaves out flags that `arguments` already has, or that `help` does not list.
Strings device_arguments(const Devices& devices, const Strings& arguments, const std::string& help);

/// Whether the arguments keep all layers on the CPU.
bool rules_out_gpus(const Strings& arguments);
bool asks_for_gpus(const Strings& arguments);

/// Whether `copies` of the logged buffers fit in each device's free memory. If they do not, some
/// drivers silently move the rest to host memory.
bool fits_devices(const std::string& log, size_t copies);

/// Throws Refusal if the log shows no device, or one that was not asked for. The devices must also
/// hold all layers, or the number of layers that `arguments` asks for.
void verify_offload(const Devices& devices, const Strings& arguments, const std::string& log,
                    const std::string& arm);

}  // namespace ablab::llama
