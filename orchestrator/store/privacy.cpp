#include "store/privacy.hpp"

#include <fmt/format.h>

#include "platform/files.hpp"
#include "platform/system.hpp"
#include "store/secrets.hpp"

namespace ablab {
namespace {

/// The names that label the run's rows: tiers, arms, metrics, tests and parameters.
Strings labels_of(const Run& run) {
  Strings labels;
  std::ranges::transform(run.tiers, std::back_inserter(labels), &Tier::name);
  std::ranges::transform(run.arms, std::back_inserter(labels), &ArmRecord::name);
  for (const Metric& metric : run.metrics) {
    append(labels, {metric.name, metric.unit, metric.regex, metric.json});
  }
  for (const Cell& cell : run.cells) {
    add_unique(labels, cell.test);
    for (const auto& [name, value] : cell.params) {
      add_unique(labels, name);
      add_unique(labels, has_text(value, "/") ? "" : value);
    }
  }
  return labels;
}

Strings digests_of(const Run& run) {
  Strings digests = transformed(run.models, &Model::sha256);
  for (const ArmRecord& arm : run.arms) {
    append(digests, {arm.commit, arm.tree, arm.base});
  }
  append(digests, transformed(run.pins, &Pin::commit));
  append(digests, transformed(run.bisection.value_or(Bisection{}).history, &HistoryCommit::commit));
  return digests;
}

std::string home_pattern(const std::string& home) {
  // A top-level home such as /root must match only at the start of a path, not in /opt/root.
  return fmt::format(R"({}{}(?![\w-]|\.\w))",
                     home.rfind('/') == 0 ? R"((?<![\w.])(?:-[A-Za-z]+)?\K)" : "",
                     literal_pattern(home));
}

}  // namespace

Scrubber::Scrubber(const Run& run)
    : m_own_values{run.kind, run.job, run.version},
      m_secrets(run.secrets.empty() ? secrets_of() : run.secrets) {
  for (const Cell& cell : run.cells) {
    for (const Inspection& inspection : cell.inspections) {
      m_own_values.insert(inspection.relinked_files.begin(), inspection.relinked_files.end());
    }
  }
  Strings kept = transformed(run.tiers, &Tier::name);
  append(kept, transformed(run.arms, &ArmRecord::name));
  // Never hide tier names, arm names or commit ids, even if they look secret, as in CACHE_KEY=<id>.
  const std::string digests = " " + join(digests_of(run), " ");
  std::erase_if(m_secrets, [&](const std::string& secret) {
    return contains(kept, secret) || has_text(digests, " " + secret);
  });

  m_replacements.emplace_back(R"((://)[^/\s]+@)", "$1");
  const std::string labels = join(labels_of(run), " ");
  const PrivateNames own = own_private_names();
  for (const std::string& home : own.homes) {
    std::error_code absent;
    for (const std::string& path : {fs::canonical(home, absent).string(), home}) {
      if (path.size() > 1) {
        m_replacements.emplace_back(home_pattern(path), "~");
      }
    }
  }
  m_replacements.emplace_back(R"((?<![\w.~}])(-[A-Za-z]+)?/home/[\w.-]+)", "$1/home/<user>");
  for (const auto& [names, mask] :
       {std::pair(own.hosts, "<host>"), std::pair(own.users, "<user>")}) {
    for (const std::string& name : names) {
      if (name.size() < 3 || contains(kept, lower(name)) || is_ordinary_word(lower(name))) {
        continue;
      }
      // Always hide the name inside an absolute path or a user@host address.
      const std::string pattern = literal_pattern(name);
      m_replacements.emplace_back(
          fmt::format(
              R"(((?<![\w.:/*)\]])(?:-[A-Za-z]+)?/(?:[\w.-]+/){{1,16}}[\w.-]*?|\w@)(?<![[:alnum:]]){0}(?![[:alnum:]])|\b{0}(?=@\w))",
              pattern),
          fmt::format("$1{}", mask));
      // Also hide the name as a separate word. Keep it in github.com/NAME, so that readers can
      // still fetch the user's fork.
      if (!has_word(labels, name)) {
        m_word_replacements.emplace_back(
            fmt::format(R"((?<!github\.com/)(?<![\w<]){}(?!\w))", pattern), mask);
      }
    }
  }
}

std::string Scrubber::operator()(std::string text, TextKind kind) const {
  // The pattern matches result ids, which were already scrubbed when they were made.
  if (m_own_values.contains(text) || is_ordinary_word(text) ||
      !search(text, R"(\A\d{8}-\d{6}-[\w-]+\z)").empty()) {
    return text;
  }
  text = without_secrets(std::move(text), m_secrets);
  for (const auto& [pattern, replacement] : m_replacements) {
    text = replace_pattern(text, pattern, replacement);
  }
  for (const auto& [pattern, replacement] : m_word_replacements) {
    text = kind == TextKind::code ? text : replace_pattern(text, pattern, replacement);
  }
  return text;
}

}  // namespace ablab
