#include "ggml/threads.hpp"

#include <fmt/format.h>

namespace ablab::ggml {

Warnings review_threads(size_t threads, const CpuPool& cpus, const Machine& machine) {
  Warnings warnings;
  if (threads > cpus.all().size()) {
    warnings.push_back({"too-many-threads",
                        fmt::format("bench.threads asks for more threads than the {} here, which "
                                    "measures the scheduler. Lower it.",
                                    count_of(cpus.all().size(), "CPU"))});
  } else if (machine.cpu_quota &&
             static_cast<double>(threads) > std::max(*machine.cpu_quota, 1.0)) {
    warnings.push_back(
        {"cpu-quota", fmt::format("A control group allows the time of {:g} CPUs, so {} threads are "
                                  "stopped for a part of each period. Lower bench.threads.",
                                  *machine.cpu_quota, threads)});
  } else if (cpus.mixes_core_kinds(threads)) {
    warnings.push_back(
        {"efficiency-cores",
         fmt::format("Some of {} threads run on E-cores, and the others wait for them. Remove "
                     "bench.threads to use only the fast cores.",
                     threads)});
  }
  if (machine.numa_nodes > 1) {
    warnings.push_back(
        {"numa",
         fmt::format("The CPUs lie on {} NUMA nodes, and a model's pages stay on the node that "
                     "first read them. For steady figures, drop the page cache and start ablab "
                     "under 'numactl -N 0 -m 0'.",
                     machine.numa_nodes.value_or(0))});
  }
  return warnings;
}

}  // namespace ablab::ggml
