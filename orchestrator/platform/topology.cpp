#include "platform/topology.hpp"

#include "base/text.hpp"
#include "base/units.hpp"

namespace ablab {
namespace {

/// Such as "0-3,8".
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
    // The limit of every group above holds too.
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

}  // namespace ablab
