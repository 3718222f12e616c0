#pragma once

#include "ggml/devices.hpp"

// The flags that move a model's layers to devices, and the log lines that show where they went.

namespace ablab::llama {

using ggml::Device;
using ggml::Devices;

/// From the output of --list-devices, which has no PCI ids.
Devices listed_devices(const std::string& listing);
/// From the log of loading a model.
Devices used_devices(const std::string& log);

/// What sends the model, and a draft model, to these devices, or keeps them off all if there are
/// none. It leaves out what `arguments` say already, and the flags that `help` lacks.
Strings device_arguments(const Devices& devices, const Strings& arguments, const std::string& help);

/// Whether they keep all layers on the CPU.
bool rules_out_gpus(const Strings& arguments);

/// Whether so many copies of the logged buffers fit in what was free on each device. Some drivers
/// would move the rest to the host's memory without a word.
bool fits_devices(const std::string& log, size_t copies);

/// Throws Refusal unless the log shows these devices alone, with all layers or with as many as the
/// arguments ask for.
void verify_offload(const Devices& devices, const Strings& arguments, const std::string& log,
                    const std::string& arm);

}  // namespace ablab::llama
