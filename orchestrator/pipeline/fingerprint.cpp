#include "pipeline/fingerprint.hpp"

#include "base/hash.hpp"
#include "pipeline/inputs.hpp"
#include "pipeline/kinds.hpp"

namespace ablab {
namespace {

/// A fingerprint without this prefix is of the older form, a hash of the text of experiment.yaml.
constexpr const char* k_fingerprint_prefix = "values:";

}  // namespace

std::string fingerprint(const Experiment& resolved, const Run& run) {
  Experiment experiment = portable(resolved);
  // Identify a patch file by its content, not by its path.
  for_each_change(experiment, [](Change& change) {
    change.patch = change.patch.empty() ? "" : hash_file(change.patch);
  });
  Strings parts{experiment_format().digest(experiment)};
  std::ranges::transform(run.arms, std::back_inserter(parts), &ArmRecord::tree);
  // A job that is requeued on another node or kernel must not resume the old samples.
  if (!resolved.job.name.empty()) {
    append(parts, {resolved.job.name, resolved.job.node, run.machine.kernel});
  }
  return k_fingerprint_prefix + hash_parts(parts);
}

std::string stored_fingerprint(const fs::path& folder, const Run& stored, const BatchJob& job) {
  if (stored.fingerprint.empty() || stored.fingerprint.starts_with(k_fingerprint_prefix)) {
    return stored.fingerprint;
  }
  const fs::path file = folder / "experiment.yaml";
  try {
    Experiment experiment =
        experiment_format().parse({try_read_file(file).value_or(""), file, {folder, "/"}});
    // The stored run does not record its node's name, so use the current node's. A different
    // machine is caught later, when resuming compares the CPU and the kernel.
    experiment.job = {stored.job, job.node};
    return fingerprint(experiment, stored);
  } catch (const InputError&) {
    return {};
  }
}

}  // namespace ablab
