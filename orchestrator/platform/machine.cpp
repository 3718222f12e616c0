#include "platform/machine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "base/error.hpp"
#include "base/units.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"

namespace ablab {
namespace {

std::string cpu_setting(const std::string& path) {
  return trim(try_read_file("/sys/devices/system/cpu/" + path).value_or(""));
}

/// The value of the first "name: value" line.
std::string field(const std::string& text, const std::string& name) {
  const Strings match = search(text, fmt::format(R"(^(?:{})[ \t]*:[ \t]*(.*)$)", name));
  return match.empty() ? "" : match[1];
}

uint64_t memory_field(const std::string& name) {
  return std::stoull("0" + field(read_file("/proc/meminfo"), name)) * 1024;
}

std::string cpu_name() {
  const std::string info = read_file("/proc/cpuinfo");
  const std::string name = field(info, "model name");
  return !name.empty() ? name
                       : fmt::format("Arm CPU {} by {}", field(info, "CPU part"),
                                     field(info, "CPU implementer"));
}

std::string turbo_state() {
  const std::string disabled = cpu_setting("intel_pstate/no_turbo");
  const std::string enabled = cpu_setting("cpufreq/boost");
  if (disabled.empty() && enabled.empty()) {
    return {};
  }
  return disabled == "0" || enabled == "1" ? "on" : "off";
}

/// A container's limit is not in /proc/meminfo.
uint64_t available_bytes() {
  const auto limit = parse_number(try_read_file("/sys/fs/cgroup/memory.max").value_or(""));
  const uint64_t available = memory_field("MemAvailable");
  return limit ? std::min(available, static_cast<uint64_t>(*limit)) : available;
}

}  // namespace

Machine describe_machine() {
  const std::vector<int> cpus = allowed_cpus();
  return {.cpu = cpu_name(),
          .architecture = kernel().architecture,
          .kernel = kernel().release,
          .cpus = cpus.size(),
          .memory_bytes = memory_field("MemTotal"),
          .available_bytes = available_bytes(),
          .governor = cpu_setting(fmt::format("cpu{}/cpufreq/scaling_governor", cpus.at(0))),
          .turbo = turbo_state()};
}

const Strings& cpu_flags() {
  static const Strings k_flags = split_words(field(read_file("/proc/cpuinfo"), "flags|Features"));
  return k_flags;
}

CpuPool::CpuPool(const std::vector<int>& wanted) {
  const std::vector<int> allowed = allowed_cpus();
  std::set<std::string> seen_cores;
  std::vector<std::tuple<bool, double, int>> ranked;
  for (const int cpu : wanted.empty() ? allowed : wanted) {
    if (!contains(allowed, cpu)) {
      throw InputError(fmt::format("measure.cpus names CPU {}, but ablab can use only {}.", cpu,
                                   fmt::join(allowed, ", ")));
    }
    const std::string siblings = cpu_setting(fmt::format("cpu{}/topology/core_cpus_list", cpu));
    const bool second_thread = !siblings.empty() && !seen_cores.insert(siblings).second;
    const auto top_khz =
        parse_number(cpu_setting(fmt::format("cpu{}/cpufreq/cpuinfo_max_freq", cpu)));
    ranked.emplace_back(second_thread, -top_khz.value_or(0), cpu);
    m_cores += second_thread ? 0 : 1;
  }
  std::ranges::sort(ranked);
  for (const auto& entry : ranked) {
    m_cpus.push_back(std::get<int>(entry));
  }
}

std::vector<int> CpuPool::pick(size_t count) const {
  // CPU 0 takes most interrupts, so it is spared when one CPU will do.
  if (count == 1 && m_cores > 1 && m_cpus[0] == 0) {
    return {m_cpus[1]};
  }
  return {m_cpus.begin(), m_cpus.begin() + static_cast<ptrdiff_t>(std::min(count, m_cpus.size()))};
}

}  // namespace ablab
