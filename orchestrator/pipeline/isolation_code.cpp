#include <fmt/format.h>

#include "base/hash.hpp"
#include "binary/elf_file.hpp"
#include "binary/functions.hpp"
#include "binary/kernels.hpp"
#include "pipeline/isolation.hpp"
#include "record/json.hpp"

namespace ablab {
namespace {

/// When more files than this differ, as between two releases, a list of functions is of no use.
constexpr size_t k_max_compared_files = 40;

/// The canonical path of the baseline's CUDA compiler; empty if it has none.
fs::path cuda_compiler(const Variant& baseline, const Cache& cache) {
  if (!baseline.build || !baseline.build->project().compilers.contains("CUDA")) {
    return {};
  }
  std::error_code absent;
  const fs::path file = fs::canonical(baseline.build->project().compilers.at("CUDA").path, absent);
  // ablab runs cuobjdump from the compiler's folder, outside the sandbox. So reject a compiler
  // inside the cache, where an untrusted build could have planted a cuobjdump.
  return is_inside(file, fs::canonical(cache.root())) ? fs::path() : file;
}

class CodeComparer {
public:
  CodeComparer(const Cache& cache, fs::path cuobjdump)
      : m_cache(cache), m_cuobjdump(std::move(cuobjdump)) {}

  const std::vector<FileChange>& changes() const { return m_changes; }

  void list_changes(const std::string& tier, const std::string& arm, const NamedFiles& baseline,
                    const NamedFiles& files) {
    NamedFiles either = baseline;
    either.insert(files.begin(), files.end());
    for (const auto& entry : either) {
      const std::string& name = entry.first;
      const fs::path before = baseline.contains(name) ? baseline.at(name) : fs::path();
      const fs::path after = files.contains(name) ? files.at(name) : fs::path();
      if (digest(before) == digest(after)) {
        continue;
      }
      const Strings key{arm, name, digest(before), digest(after)};
      if (!m_listed.contains(key)) {
        m_listed[key] = m_changes.size();
        m_changes.push_back(describe(
            {.arm = arm, .file = name, .baseline_sha256 = digest(before), .sha256 = digest(after)},
            before, after));
      }
      m_changes[m_listed[key]].tiers.push_back(tier);
    }
  }

private:
  const std::string& digest(const fs::path& file) {
    if (!m_digests.contains(file)) {
      m_digests[file] = file.empty() ? "" : m_cache.digest(file);
    }
    return m_digests[file];
  }

  FileChange compare(const fs::path& before, const fs::path& after) {
    const Strings key{"code", ABLAB_VERSION, digest(before), digest(after), m_cuobjdump.string()};
    const auto work_out = [&] {
      FileChange change = compare_code(before, after);
      compare_kernels(before, after, m_cuobjdump, m_cache.scratch(), change);
      return dump(change);
    };
    return Json::parse(m_cache.remember(key, work_out)).get<FileChange>();
  }

  FileChange describe(FileChange change, const fs::path& before, const fs::path& after) {
    change.is_linked = ElfFile(after.empty() ? before : after).is_linked();
    if (before.empty() || after.empty()) {
      change.remark = before.empty() ? "the baseline does not have it" : "only the baseline has it";
      return change;
    }
    if (change.is_linked && ++m_compared > k_max_compared_files) {
      change.remark = "functions are not listed, as too many files differ";
      return change;
    }
    try {
      const FileChange compared = change.is_linked ? compare(before, after) : FileChange{};
      change.kernels = compared.kernels;
      change.functions = compared.functions;
      change.has_unseen_changes = compared.has_unseen_changes;
      change.remark = change.functions.empty() && change.kernels.empty() && compared.remark.empty()
                          ? "no named function changed: data or layout differs"
                          : compared.remark;
    } catch (const OperationError& error) {
      change.remark =
          fmt::format("its functions cannot be compared: {}", split(error.what(), '\n')[0]);
    }
    return change;
  }

  const Cache& m_cache;
  fs::path m_cuobjdump;
  std::vector<FileChange> m_changes;
  std::map<fs::path, std::string> m_digests;
  std::map<Strings, size_t> m_listed;
  size_t m_compared = 0;
};

}  // namespace

Identity identify(const PreparedArm& arm, const std::string& tier, const Cache& cache) {
  Strings parts;
  for (const auto& [name, path] : arm.loaded_files.at(tier)) {
    append(parts, {name, cache.digest(path)});
  }
  return {hash_parts(parts), hash_parts(arm.settings)};
}

std::vector<FileChange> list_changed_code(const MatrixEntryBuilds& entry, const Findings& findings,
                                          const Cache& cache) {
  CodeComparer comparer(cache, find_cuobjdump(cuda_compiler(entry.variants[0], cache)));
  for (const Tier& tier : findings.tiers) {
    for (size_t arm = 1; tier.skipped.empty() && arm < entry.variants.size(); ++arm) {
      comparer.list_changes(tier.name, entry.variants[arm].arm.name,
                            findings.arms[0].loaded_files.at(tier.name),
                            findings.arms[arm].loaded_files.at(tier.name));
    }
  }
  std::vector<FileChange> changes = comparer.changes();
  for (FileChange& change : changes) {
    change.file = entry.label(change.file);
  }
  return changes;
}

}  // namespace ablab
