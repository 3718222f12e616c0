#include "pipeline/inspect.hpp"

#include <fmt/format.h>

#include "base/embedded.hpp"
#include "bench/rerun_script.hpp"
#include "binary/functions.hpp"
#include "git/trees.hpp"
#include "profile/attribution.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

constexpr size_t k_max_listed_functions = 5;
constexpr size_t k_max_relinked_files = 8;

class CellInspector {
public:
  CellInspector(const OpenResult& result, size_t index, Layouts& layouts)
      : m_run(result.prepared.run),
        m_folder(result.folder.path()),
        m_index(index),
        m_cell(m_run.cells[index]),
        m_entry(result.prepared.entry_of(m_cell)),
        m_benchmark(*result.prepared.entry_of(m_cell).benchmark),
        m_layouts(layouts) {}

  std::vector<Inspection> inspect(ProfileReader& reader, const fs::path& scratch) const {
    bool wants_profiles = false;
    for (size_t arm = 1; arm < m_run.arms.size(); ++arm) {
      wants_profiles |= std::ranges::any_of(changes_of(arm), &FileChange::is_linked);
    }
    const InspectionRequest request{
        m_cell,
        m_index,
        wants_profiles,
        std::bind_front(&PreparedBenchmark::make_trial, &m_benchmark),
        reader,
        scratch,
        m_folder / "logs/inspections.log",
        m_run.measure.timeout_s,
        transformed(m_benchmark.findings().arms,
                    [&](const PreparedArm& arm) { return arm.loaded_files.at(m_cell.tier); })};
    std::vector<ArmInspection> arms = m_benchmark.inspect(request);
    std::vector<Inspection> inspections(arms.size());
    for (size_t arm = 0; arm < arms.size(); ++arm) {
      write_file(file_for("rerun", arm, "sh"),
                 rerun_script("Runs one launch as ablab did.",
                              UntimedLaunch(request, m_cell, arm, 1).shell_commands()));
      if (!arms[arm].reproduction.empty()) {
        const fs::path script = file_for("rerun", arm, "output.sh");
        write_file(script, arms[arm].reproduction);
        write_file(script.parent_path() / (arms[arm].library + ".so"),
                   embedded_files().at(arms[arm].library));
        arms[arm].output.remark +=
            fmt::format(". The result's rerun/{} shows it again", script.filename().string());
      }
      if (arms[arm].profile.samples > 0) {
        write_file(file_for("profiles", arm, "folded"), folded_stacks(arms[arm].profile));
      }
      if (arm > 0) {
        inspections[arm] = compare(arms[0].profile, arms[arm], arm);
        inspections[arm].failure = arms[0].failure.empty() ? arms[arm].failure : "";
        write_disassembly(inspections[arm].profile, arm);
      }
    }
    return inspections;
  }

private:
  const NamedFiles& files_of(size_t arm) const {
    return m_benchmark.findings().arms[arm].loaded_files.at(m_cell.tier);
  }

  /// The changed file's name without the suffix that names the matrix entry.
  std::string name_of_file(const FileChange& change) const {
    return change.file.substr(0, change.file.size() - m_entry.label("").size());
  }

  fs::path file_for(const char* folder, size_t arm, const char* ending) const {
    return m_folder / folder /
           fmt::format("{}-{}.{}.{}", m_index + 1, slug(m_cell.tier + " " + m_cell.test),
                       arm_file_name(m_run, arm), ending);
  }

  std::vector<FileChange*> changes_of(size_t arm) const {
    std::vector<FileChange*> changes;
    for (FileChange& change : m_run.file_changes) {
      if (change.arm == m_run.arms[arm].name && contains(change.tiers, m_cell.tier) &&
          change.file.ends_with(m_entry.label(""))) {
        changes.push_back(&change);
      }
    }
    return changes;
  }

  Inspection compare(const Profile& baseline, const ArmInspection& own, size_t arm) const {
    Inspection inspection{own.output};
    if (inspection.output.state == Output::unchecked && inspection.output.remark.empty()) {
      inspection.output.remark = m_benchmark.findings().output_remark;
    }
    const std::vector<FileChange*> changes = changes_of(arm);
    if (std::ranges::none_of(changes, &FileChange::is_linked)) {
      inspection.profile.remark = inspection.layout_remark = "no program or library differs";
      return inspection;
    }
    inspection.profile = summarise_profiles(baseline, own.profile, changes);
    Strings linked;
    Strings loaded;
    for (const FileChange* change : changes) {
      append(linked, change->is_linked ? Strings{name_of_file(*change)} : Strings{});
      append(loaded, was_loaded(*change, baseline, own.profile) ? Strings{name_of_file(*change)}
                                                                : Strings{});
    }
    // Relink the changed files that the profiler saw being loaded. It sees no such load for a
    // statically linked program, so fall back to every changed binary.
    const Strings& files = loaded.empty() && !inspection.profile.changed ? linked : loaded;
    if (m_run.measure.layouts == 1) {
      inspection.layout_remark = "measure.layouts is 1";
    } else if (std::ranges::all_of(changes, [](const FileChange* change) {
                 return change->functions.empty() && !change->kernels.empty();
               })) {
      inspection.layout_remark = "only GPU code differs, which the linker does not place";
    } else if (files.empty() || (loaded.empty() && files.size() > k_max_relinked_files)) {
      inspection.layout_remark = "no program or library that differs was seen to be loaded";
    } else {
      inspection.layout_remark = m_layouts.obstacle(m_cell, arm, files);
    }
    inspection.relinked_files = inspection.layout_remark.empty() ? files : Strings{};
    return inspection;
  }

  void write_disassembly(const ProfileSummary& profile, size_t arm) const {
    std::string diff;
    size_t listed = 0;
    for (const FunctionShare& function : profile.functions) {
      for (const FileChange* change : changes_of(arm)) {
        if (function.changed && listed < k_max_listed_functions &&
            std::ranges::count(change->functions, function.name, &FunctionChange::name) > 0) {
          const std::string file = name_of_file(*change);
          diff += git::diff_of_texts(function.name, listing_of(files_of(0).at(file), function.name),
                                     listing_of(files_of(arm).at(file), function.name));
          ++listed;
          break;
        }
      }
    }
    if (!diff.empty()) {
      write_file(file_for("profiles", arm, "diff"), diff);
    }
  }

  Run& m_run;
  fs::path m_folder;
  size_t m_index;
  const Cell& m_cell;
  const MatrixEntryBuilds& m_entry;
  PreparedBenchmark& m_benchmark;
  Layouts& m_layouts;
};

}  // namespace

std::vector<Inspection> inspect(const OpenResult& result, size_t cell, Layouts& layouts,
                                ProfileReader& reader, const fs::path& scratch) {
  layouts.use(result.prepared.run.cells[cell], 0);
  return CellInspector(result, cell, layouts).inspect(reader, scratch);
}

}  // namespace ablab
