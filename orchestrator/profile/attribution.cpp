#include "profile/attribution.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "binary/disassembly.hpp"

namespace ablab {
namespace {

constexpr size_t k_min_samples = 100;
constexpr double k_max_unsampled = 0.2;
constexpr size_t k_kept_functions = 24;
/// If a function has this share of one arm's samples and none of the other's, the arms took
/// different code paths.
constexpr double k_share_of_other_path = 0.1;

double unsampled_share(const Profile& profile) {
  return profile.unsampled.value_or(0);
}

/// Whether the function may have run. It is true if a sample names the function. It is also true if
/// over 5% of the time is in unnamed code, as in a stripped libc, which could hide the function.
bool may_have_run(const std::string& function, const Profile& profile) {
  double nameless_s = 0;
  for (const auto& [stack, seconds] : profile.stacks) {
    nameless_s += stack.back().function.starts_with('[') ? seconds : 0;
    if (std::ranges::any_of(
            stack, [&](const Frame& frame) { return has_text(frame.function, function); })) {
      return true;
    }
  }
  return nameless_s > 0.05 * profile.sampled_s;
}

/// A reason why the samples could have missed changed code or data; empty if there is none.
std::string blind_spot(const Profile& baseline, const Profile& profile,
                       const std::vector<FileChange*>& changes) {
  if (const double unsampled = std::max(unsampled_share(baseline), unsampled_share(profile));
      unsampled > k_max_unsampled) {
    return fmt::format("{} of the time is spent waiting, or where the profiler cannot see",
                       format_percent(unsampled));
  }
  for (const FileChange* change : changes) {
    // Ignore changed sources, object files and archives. Their effect shows in the linked files.
    const bool matters =
        change->is_linked
            ? was_loaded(*change, baseline, profile)
            : search(change->file, R"(\.(a|o|c|cc|cpp|cxx|h|hpp|inc|s|S)( \(.*\))?\z)").empty();
    if (matters && change->has_unseen_changes) {
      return fmt::format("{} differs in data, or in code that has no symbols", change->file);
    }
    for (const FunctionChange& function : change->functions) {
      for (const std::string& callee : function.tail_calls) {
        const bool is_unknown = callee == k_unknown_callee;
        if (matters &&
            (is_unknown || may_have_run(callee, baseline) || may_have_run(callee, profile))) {
          return fmt::format("{} ends in a jump {}, and so leaves no trace in its samples",
                             function.name, is_unknown ? "through a pointer" : "to " + callee);
        }
      }
    }
  }
  return {};
}

}  // namespace

bool was_loaded(const FileChange& change, const Profile& baseline, const Profile& profile) {
  return baseline.files.contains(change.baseline_sha256) || profile.files.contains(change.sha256);
}

ProfileSummary summarise_profiles(const Profile& baseline, const Profile& profile,
                                  const std::vector<FileChange*>& changes) {
  for (const Profile* one : {&baseline, &profile}) {
    if (!one->failure.empty()) {
      return {.remark = one->failure};
    }
    if (one->samples < k_min_samples) {
      return {.remark = one->files.empty() ? "a statically linked program cannot be profiled"
                                           : "it uses too little CPU time to be profiled"};
    }
  }
  std::multimap<Frame, FunctionChange*> changed;
  // If only one arm has a file, all code in that file counts as changed.
  std::set<std::string> unmatched_files;
  for (FileChange* change : changes) {
    if (change->baseline_sha256.empty() || change->sha256.empty()) {
      unmatched_files.insert(change->baseline_sha256 + change->sha256);
    }
    for (FunctionChange& function : change->functions) {
      changed.insert({{{function.name, change->baseline_sha256}, &function},
                      {{function.name, change->sha256}, &function}});
    }
  }

  std::map<std::string, FunctionShare> by_name;
  FunctionShare total{.changed = true};
  std::set<FunctionChange*> seen;
  for (const auto& [one, field] : {std::pair(&baseline, &FunctionShare::baseline),
                                   std::pair(&profile, &FunctionShare::share)}) {
    by_name[k_not_sampled].*field = unsampled_share(*one);
    for (const auto& [stack, seconds] : one->stacks) {
      const double share = seconds / one->sampled_s * (1 - unsampled_share(*one));
      FunctionShare& function = by_name[stack.back().function];
      function.*field += share;
      if (changed.contains(stack.back()) || unmatched_files.contains(stack.back().file_sha256)) {
        function.changed = true;
        total.*field += share;
      }
      for (const Frame& frame : stack) {
        for (auto [found, end] = changed.equal_range(frame); found != end; ++found) {
          seen.insert(found->second);
        }
      }
    }
  }
  const auto larger = [](const FunctionShare& one) { return std::max(one.baseline, one.share); };
  for (FunctionChange* function : seen) {
    function->share = std::max(function->share.value_or(0), larger(by_name[function->name]));
  }

  ProfileSummary summary;
  for (auto& [name, function] : by_name) {
    function.name = name;
    if (larger(function) > 0) {
      summary.functions.push_back(function);
    }
  }
  std::ranges::stable_sort(summary.functions, std::greater{}, larger);
  summary.functions.resize(std::min(summary.functions.size(), k_kept_functions));
  const bool has_run = !seen.empty() || larger(total) > 0;
  summary.remark = has_run ? "" : blind_spot(baseline, profile, changes);
  for (const FunctionShare& function : summary.functions) {
    // Only one arm runs this function, although no sample hit changed code. So changed code may
    // have run too briefly to be sampled, and sent the arms down different paths.
    if (!has_run && function.name != k_not_sampled && larger(function) > k_share_of_other_path &&
        std::min(function.baseline, function.share) == 0 && summary.remark.empty()) {
      summary.remark = fmt::format("only one side runs {}", function.name);
    }
  }
  if (summary.remark.empty()) {
    summary.changed = total;
  }
  if (summary.remark.empty() && !has_run) {
    // Samples cannot prove that code never ran. By the rule of three, code that none of n samples
    // hit took under 3/n of the time, with 95% confidence.
    summary.not_run_below = 3 / static_cast<double>(std::min(baseline.samples, profile.samples));
  }
  return summary;
}

}  // namespace ablab
