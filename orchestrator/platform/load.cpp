#include "platform/load.hpp"

#include "platform/files.hpp"
#include "platform/system.hpp"

namespace ablab {

LoadMeter::LoadMeter() {
  busiest_since_last_asked();
  m_totals = read_totals();
}

LoadMeter::Totals LoadMeter::read_totals() {
  const std::string all = read_file("/proc/stat");
  const Strings fields = split_words(all.substr(0, all.find('\n')));
  const auto seconds = [&](size_t index) {
    return std::stod(fields.at(index)) / clock_ticks_per_s();
  };
  return {now_s(), seconds(1) + seconds(2) + seconds(3), seconds(8), own_cpu_s()};
}

std::string LoadMeter::busiest_since_last_asked() {
  std::map<std::string, double> ticks;
  std::pair<double, std::string> busiest;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const std::string pid = entry.path().filename().string();
    if (!is_digits(pid) || pid == std::to_string(own_process_id())) {
      continue;
    }
    const Strings fields = search(try_read_file(entry.path() / "stat").value_or(""),
                                  R"(\((.*)\)(?: \S+){11} (\d+) (\d+))");
    if (!fields.empty()) {
      ticks[pid] = std::stod(fields[2]) + std::stod(fields[3]);
      if (const double used = ticks[pid] - m_process_ticks[pid]; used > busiest.first) {
        busiest = {used, fields[1]};
      }
    }
  }
  m_process_ticks = std::move(ticks);
  return busiest.second;
}

Load LoadMeter::take() {
  const Totals before = std::exchange(m_totals, read_totals());
  const double busy_s = m_totals.busy_s - before.busy_s;
  const double steal_s = m_totals.steal_s - before.steal_s;
  Load load{.other_cpus = std::max(busy_s - (m_totals.own_s - before.own_s), 0.0) /
                          (m_totals.wall_s - before.wall_s),
            .steal = steal_s > 0 ? steal_s / (busy_s + steal_s) : 0};
  // Finding the busiest processes is slow on a large machine, so skip it when the load is low.
  if (load.other_cpus > 0.3) {
    load.busiest = busiest_since_last_asked();
  }
  return load;
}

}  // namespace ablab
