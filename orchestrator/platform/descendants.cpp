#include "platform/descendants.hpp"

#include <sys/resource.h>

#include <csignal>
#include <random>
#include <set>

#include "base/text.hpp"
#include "platform/files.hpp"

namespace ablab {
namespace {

/// Returns the previous lineage.
Lineage set_own_lineage(Lineage lineage) {
  rlimit limit{};
  getrlimit(RLIMIT_LOCKS, &limit);
  const Lineage before = std::exchange(limit.rlim_cur, lineage);
  setrlimit(RLIMIT_LOCKS, &limit);
  return before;
}

Lineage random_lineage() {
  static std::random_device source;
  return std::uniform_int_distribution<Lineage>(Lineage{1} << 40U, Lineage{1} << 62U)(source);
}

}  // namespace

NewLineage::NewLineage() : m_value(random_lineage()), m_own(set_own_lineage(m_value)) {}

NewLineage::~NewLineage() {
  set_own_lineage(m_own);
}

void leave_lineage() {
  set_own_lineage(RLIM_INFINITY);
}

std::vector<int> find_descendants(Lineage lineage) {
  std::vector<int> ids;
  for (std::error_code gone; const auto& entry : fs::directory_iterator("/proc", gone)) {
    const std::string name = entry.path().filename().string();
    if (rlimit limit{}; is_digits(name) &&
                        prlimit(std::stoi(name), RLIMIT_LOCKS, nullptr, &limit) == 0 &&
                        limit.rlim_cur == lineage) {
      ids.push_back(std::stoi(name));
    }
  }
  return ids;
}

void kill_descendants(Lineage lineage) {
  // A process may fork while others are being killed, so the search repeats until it finds no more.
  std::set<int> killed;
  for (bool found = true; std::exchange(found, false);) {
    for (const int id : find_descendants(lineage)) {
      if (killed.insert(id).second) {
        kill(id, SIGKILL);
        found = true;
      }
    }
  }
}

}  // namespace ablab
