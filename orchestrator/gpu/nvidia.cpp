#include "gpu/nvidia.hpp"

#include <fmt/format.h>

#include "base/units.hpp"

namespace ablab::gpu {
namespace {

constexpr double k_census_interval_s = 10;
constexpr double k_busy_percent = 50;
/// The bits of clocks_throttle_reasons for real throttling, rather than idling or user settings.
constexpr uint64_t k_power_bits = 0x84;
constexpr uint64_t k_temperature_bits = 0x60;
constexpr uint64_t k_slowdown_bit = 0x8;

Command smi_command(const Strings& arguments) {
  Strings argv{"nvidia-smi", "--format=csv,noheader,nounits"};
  append(argv, arguments);
  return {.argv = argv, .environment = inherit({"PATH", "LD_LIBRARY_PATH"}), .timeout_s = 30};
}

Strings fields_of(std::string_view line) {
  Strings fields = split(line, ',');
  std::ranges::transform(fields, fields.begin(), trim);
  return fields;
}

/// Runs a query, and returns the rows that start with a PCI id and have `count` fields.
std::vector<Strings> ask_smi(const std::string& query, size_t count) {
  std::vector<Strings> rows;
  for (const std::string& line :
       find_program("nvidia-smi") ? split(run(smi_command({query})).out, '\n') : Strings{}) {
    if (Strings row = fields_of(line); row.size() == count && !(row[0] = pci_id(row[0])).empty()) {
      rows.push_back(row);
    }
  }
  return rows;
}

}  // namespace

std::string pci_id(const std::string& text) {
  const Strings parts =
      search(lower(text), R"(\A(?:(?:0000)?([0-9a-f]{4}):)?([0-9a-f]{2}:[0-9a-f]{2}\.[0-7])\z)");
  return parts.empty() ? "" : fmt::format("{:0>4}:{}", parts[1], parts[2]);
}

std::vector<Card> nvidia_cards() {
  std::vector<Card> cards;
  for (const Strings& row : ask_smi("--query-gpu=pci.bus_id,name,compute_cap", 3)) {
    cards.push_back({row[0], row[1], replace_all(row[2], ".", "")});
  }
  return cards;
}

Monitor::Monitor(const Strings& devices) {
  for (const Card& card : devices.empty() ? std::vector<Card>{} : nvidia_cards()) {
    if (contains(devices, card.pci) || contains(devices, card.name)) {
      m_cards.push_back(card.pci);
    }
  }
  if (!m_cards.empty()) {
    m_tool.emplace(smi_command({"--query-gpu=pci.bus_id,utilization.gpu,clocks.sm,temperature.gpu,"
                                "memory.used,clocks_throttle_reasons.active",
                                "--loop-ms=500"}),
                   [this](Stream /*stream*/, std::string_view line) { read_line(line); });
  }
}

void Monitor::read_line(std::string_view line) {
  const Strings row = fields_of(line);
  if (row.size() != 6 || !contains(m_cards, pci_id(row[0]))) {
    return;
  }
  const auto number = [&](size_t index) { return parse_number(row[index]).value_or(0); };
  GpuState state{.max_temperature_c = number(3), .max_memory_mib = number(4)};
  if (number(1) >= k_busy_percent) {
    state.min_clock_mhz = state.max_clock_mhz = number(2);
    const uint64_t reasons = std::strtoull(row[5].c_str(), nullptr, 16);
    for (const auto& [bits, name] :
         {std::pair(k_power_bits, "power limit"), std::pair(k_temperature_bits, "temperature"),
          std::pair(k_slowdown_bit, "hardware's brake")}) {
      append(state.throttling, (reasons & bits) != 0 ? Strings{name} : Strings{});
    }
  }
  (m_state ? *m_state : m_state.emplace()).add(state);
}

Strings Monitor::other_users() const {
  Strings names;
  for (const Strings& row : ask_smi("--query-compute-apps=gpu_bus_id,process_name", 2)) {
    if (contains(m_cards, row[0])) {
      add_unique(names, fs::path(row[1]).filename().string());
    }
  }
  return names;
}

std::optional<GpuState> Monitor::take() {
  if (!m_tool) {
    return std::nullopt;
  }
  m_tool->drain();
  if (now_s() >= m_next_census_s) {
    m_next_census_s = now_s() + k_census_interval_s;
    (m_state ? *m_state : m_state.emplace()).add({.other_users = other_users()});
  }
  return std::exchange(m_state, std::nullopt);
}

}  // namespace ablab::gpu
