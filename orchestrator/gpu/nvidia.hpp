#pragma once

#include "exec/process.hpp"
#include "record/samples.hpp"

// What nvidia-smi tells. Where it is missing or fails, nothing is known.

namespace ablab::gpu {

struct Card {
  std::string pci;
  std::string name;
  /// Such as "86".
  std::string architecture;
};

/// As "0000:01:00.0", however it was spelt; empty if the text is no PCI id.
std::string pci_id(const std::string& text);

std::vector<Card> nvidia_cards();

/// Watches cards while launches use them. Asking between launches would find them idle.
class Monitor {
public:
  /// Each is a PCI id or a card's name.
  explicit Monitor(const Strings& devices);

  /// Since the last call. No launch may be running.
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
