#pragma once

#include "exec/process.hpp"
#include "record/samples.hpp"

// Queries nvidia-smi. If that is missing or fails, the results are empty.

namespace ablab::gpu {

struct Card {
  std::string pci;
  std::string name;
  /// The compute capability, such as "86".
  std::string architecture;
};

/// Normalises a PCI id to the form "0000:01:00.0". Returns an empty string if the text is not one.
std::string pci_id(const std::string& text);

std::vector<Card> nvidia_cards();

/// Samples the GPUs' state in the background, so that it sees them under load.
class Monitor {
public:
  /// Each device is a PCI id or a card's name.
  explicit Monitor(const Strings& devices);

  /// Returns what was seen since the last call. Call this only between launches, or the benchmark
  /// itself is reported as another user of the GPU.
  std::optional<GpuState> take();

private:
  void read_line(std::string_view line);
  Strings other_users() const;

  Strings m_cards;
  std::optional<GpuState> m_state;
  std::optional<Child> m_tool;
  double m_next_census_s = 0;
};

}  // namespace ablab::gpu
