#include "platform/machine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/auxv.h>

#include <set>

#include "base/error.hpp"
#include "base/units.hpp"

namespace ablab {
namespace {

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

std::string turbo_state(const Topology& topology) {
  const std::string disabled = topology.cpu_setting("intel_pstate/no_turbo");
  const std::string enabled = topology.cpu_setting("cpufreq/boost");
  if (disabled.empty() && enabled.empty()) {
    return {};
  }
  return disabled == "0" || enabled == "1" ? "on" : "off";
}

Strings read_cpu_flags() {
#ifdef __aarch64__
  // ggml checks these same capability bits. Unlike /proc/cpuinfo, they are right under an emulator.
  constexpr unsigned long k_sme = 1UL << 23U;
  Strings flags;
  for (const auto& [name, word, bit] :
       std::initializer_list<std::tuple<const char*, unsigned long, unsigned long>>{
           {"asimddp", AT_HWCAP, HWCAP_ASIMDDP},
           {"asimdhp", AT_HWCAP, HWCAP_ASIMDHP},
           {"sve", AT_HWCAP, HWCAP_SVE},
           {"sve2", AT_HWCAP2, HWCAP2_SVE2},
           {"i8mm", AT_HWCAP2, HWCAP2_I8MM},
           {"sme", AT_HWCAP2, k_sme}}) {
    append(flags, (getauxval(word) & bit) != 0 ? Strings{name} : Strings{});
  }
  return flags;
#else
  return split_words(field(read_file("/proc/cpuinfo"), "flags"));
#endif
}

/// /proc/meminfo does not reflect a container's memory limit.
uint64_t available_bytes() {
  const auto limit = parse_number(try_read_file("/sys/fs/cgroup/memory.max").value_or(""));
  const uint64_t available = memory_field("MemAvailable");
  return limit ? std::min(available, static_cast<uint64_t>(*limit)) : available;
}

/// Expands a list such as "0-3,8".
std::vector<int> numbers_in(const std::string& list) {
  std::vector<int> numbers;
  for (const Strings& range : search_all(list, R"((\d+)(?:-(\d+))?)")) {
    for (int number = std::stoi(range[1]); number <= std::stoi(range[range[2].empty() ? 1 : 2]);
         ++number) {
      numbers.push_back(number);
    }
  }
  return numbers;
}

}  // namespace

std::string Topology::read(const fs::path& path) const {
  return trim(try_read_file(m_root / path).value_or(""));
}

std::string Topology::cpu_setting(const std::string& path) const {
  return read("sys/devices/system/cpu/" + path);
}

std::vector<int> Topology::efficiency_cpus() const {
  // The kernel rates the fastest core 1024. Cores of one kind differ by a few percent.
  constexpr double k_least_fast_capacity = 0.8 * 1024;
  std::vector<int> cpus = numbers_in(read("sys/devices/cpu_atom/cpus"));
  for (const int cpu : numbers_in(cpu_setting("online"))) {
    const auto capacity = parse_number(cpu_setting("cpu" + std::to_string(cpu) + "/cpu_capacity"));
    if (capacity && *capacity < k_least_fast_capacity && !contains(cpus, cpu)) {
      cpus.push_back(cpu);
    }
  }
  return cpus;
}

size_t Topology::numa_nodes(const std::vector<int>& cpus) const {
  const fs::path folder = "sys/devices/system/node";
  size_t nodes = 0;
  for (const int node : numbers_in(read(folder / "online"))) {
    const std::vector<int> own =
        numbers_in(read(folder / ("node" + std::to_string(node)) / "cpulist"));
    nodes += std::ranges::find_first_of(own, cpus) == own.end() ? 0 : 1;
  }
  return std::max<size_t>(nodes, 1);
}

std::optional<double> Topology::cpu_quota() const {
  std::optional<double> least;
  for (const Strings& line :
       search_all(read("proc/self/cgroup"), R"(^\d+:(|(?:\w+,)*cpu(?:,\w+)*):/(.*)$)")) {
    const bool is_first_version = !line[1].empty();
    // The limits of all parent control groups apply too.
    for (fs::path group = line[2];; group = group.parent_path()) {
      const fs::path folder = (is_first_version ? "sys/fs/cgroup/cpu" : "sys/fs/cgroup") / group;
      const Strings limit = search(is_first_version ? read(folder / "cpu.cfs_quota_us") + " " +
                                                          read(folder / "cpu.cfs_period_us")
                                                    : read(folder / "cpu.max"),
                                   R"(\A(\d+) (\d+)\z)");
      if (!limit.empty()) {
        const double cpus = std::stod(limit[1]) / std::stod(limit[2]);
        least = std::min(least.value_or(cpus), cpus);
      }
      if (!group.has_relative_path()) {
        break;
      }
    }
  }
  return least;
}

Machine describe_machine(const Topology& topology, const std::vector<int>& cpus) {
  const std::vector<int> efficient = topology.efficiency_cpus();
  return {
      .cpu = cpu_name(),
      .architecture = kernel().architecture,
      .kernel = kernel().release,
      .cpus = cpus.size(),
      .memory_bytes = memory_field("MemTotal"),
      .available_bytes = available_bytes(),
      .governor = topology.cpu_setting(fmt::format("cpu{}/cpufreq/scaling_governor", cpus.at(0))),
      .turbo = turbo_state(topology),
      .efficiency_cpus = static_cast<size_t>(
          std::ranges::count_if(cpus, [&](int cpu) { return contains(efficient, cpu); })),
      .cpu_quota = topology.cpu_quota(),
      .numa_nodes = topology.numa_nodes(cpus)};
}

const Strings& cpu_flags() {
  static const Strings k_flags = read_cpu_flags();
  return k_flags;
}

CpuPool::CpuPool(const std::vector<int>& wanted, const Topology& topology,
                 const std::vector<int>& allowed) {
  const std::vector<int> efficient = topology.efficiency_cpus();
  std::set<std::string> seen_cores;
  std::vector<std::tuple<bool, bool, double, int>> ranked;
  for (const int cpu : wanted.empty() ? allowed : wanted) {
    if (!contains(allowed, cpu)) {
      throw InputError(fmt::format("measure.cpus names CPU {}, but ablab can use only {}.", cpu,
                                   fmt::join(allowed, ", ")));
    }
    const std::string siblings =
        topology.cpu_setting(fmt::format("cpu{}/topology/thread_siblings_list", cpu));
    const bool second_thread = !siblings.empty() && !seen_cores.insert(siblings).second;
    const auto top_khz =
        parse_number(topology.cpu_setting(fmt::format("cpu{}/cpufreq/cpuinfo_max_freq", cpu)));
    ranked.emplace_back(second_thread, contains(efficient, cpu), -top_khz.value_or(0), cpu);
    m_cores += second_thread ? 0 : 1;
    m_fast_cores += second_thread || contains(efficient, cpu) ? 0 : 1;
  }
  const auto cores = static_cast<double>(m_fast_cores > 0 ? m_fast_cores : m_cores);
  m_default_threads =
      static_cast<size_t>(std::clamp(topology.cpu_quota().value_or(cores), 1.0, cores));
  std::ranges::sort(ranked);
  m_cpus = transformed(ranked, [](const auto& entry) { return std::get<int>(entry); });
}

std::vector<int> CpuPool::pick(size_t count) const {
  // CPU 0 handles most interrupts, so avoid it when only one CPU is needed.
  if (count == 1 && m_cores > 1 && m_cpus[0] == 0) {
    return {m_cpus[1]};
  }
  return {m_cpus.begin(), m_cpus.begin() + static_cast<ptrdiff_t>(std::min(count, m_cpus.size()))};
}

}  // namespace ablab
