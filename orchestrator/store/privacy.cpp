#include "store/privacy.hpp"

#include <fmt/format.h>

#include "platform/system.hpp"

namespace ablab {
namespace {

/// A shorter value, such as 1 or true, is a setting, and hiding it would garble the report.
constexpr size_t k_min_secret = 6;

void add_if_secret(const std::string& name, const std::string& value, Strings& secrets) {
  const char* marks = R"((token|secret|pass(word|wd|phrase)?|credentials?|cookie|auth|[_-]pat|)"
                      R"([_-]pwd|\A-hft|(api|[_-])key)([_-]id|_?\d+)?\z|secret|password)";
  if (value.size() >= k_min_secret && !search(lower(name), marks).empty()) {
    add_unique(secrets, value);
  }
}

void add_secret_arguments(const Strings& words, Strings& secrets) {
  for (size_t index = 0; index < words.size(); ++index) {
    const Strings flag = search(words[index], R"(\A(--?[\w-]+)(?:=(.*))?\z)");
    if (!flag.empty()) {
      const bool has_next = flag[2].empty() && index + 1 < words.size();
      add_if_secret(flag[1], has_next ? words[index + 1] : flag[2], secrets);
    }
  }
}

}  // namespace

Scrubber::Scrubber(const Run& run) : m_secrets(run.secrets) {
  for (const auto& [name, value] : own_environment()) {
    add_if_secret(name, value, m_secrets);
  }
  // These name nobody, and are ordinary words.
  Strings kept = split_words(
      "root user admin ubuntu debian runner test build bench dev localhost linux llama ggml git "
      "server default peak_memory");
  std::ranges::transform(run.tiers, std::back_inserter(kept), &Tier::name);
  std::ranges::transform(run.arms, std::back_inserter(kept), &ArmRecord::name);
  std::erase_if(m_secrets, [&](const std::string& secret) { return contains(kept, secret); });
  std::ranges::sort(m_secrets, std::greater{}, &std::string::size);
  m_replacements.emplace_back(R"((\bBearer )[\w.~+/=-]{8,}|\b(?:hf|gh[pousr])_[[:alnum:]]{30,})",
                              "$1<hidden>");

  m_replacements.emplace_back(R"((://)[^/\s]+@)", "$1");
  m_replacements.emplace_back(R"(([?&][\w-]*(?:token|key|secret|password|sig)=)[^&\s"']+)",
                              "$1<hidden>");
  const PrivateNames own = own_private_names();
  for (const std::string& home : own.homes) {
    if (home.size() > 1) {
      m_replacements.emplace_back(fmt::format(R"((?<![\w.]){}(?![\w.-]))", literal_pattern(home)),
                                  "~");
    }
  }
  m_replacements.emplace_back(R"((?<![\w.~])/home/[\w.-]+)", "/home/<user>");
  for (const auto& [names, mask] :
       {std::pair(own.hosts, "<host>"), std::pair(own.users, "<user>")}) {
    for (const std::string& name : names) {
      // A fork's public URL is what others need in order to repeat the run.
      if (name.size() >= 3 && !contains(kept, lower(name))) {
        m_replacements.emplace_back(
            fmt::format(R"((?<!github\.com/)(?<![[:alnum:]<]){}(?![[:alnum:]]|_\w+:))",
                        literal_pattern(name)),
            mask);
      }
    }
  }
}

std::string Scrubber::operator()(std::string text) const {
  for (const std::string& secret : m_secrets) {
    text = replace_all(std::move(text), secret, "<hidden>");
  }
  for (const auto& [pattern, replacement] : m_replacements) {
    text = replace_pattern(text, pattern, replacement);
  }
  return text;
}

Strings secrets_of(const Experiment& experiment) {
  Strings secrets;
  std::vector<Options> settings{experiment.build.cmake};
  add_secret_arguments(experiment.bench.run, secrets);
  add_secret_arguments(experiment.bench.args, secrets);
  for (const ArmSpec& arm : experiment.arms) {
    append(settings, {arm.cmake, arm.env});
    add_secret_arguments(arm.args, secrets);
  }
  for (const MatrixEntry& entry : experiment.matrix) {
    settings.push_back(entry.cmake);
  }
  for (const CheckSpec& check : experiment.checks) {
    add_secret_arguments(check.run, secrets);
  }
  for (const Options& options : settings) {
    for (const auto& [name, value] : options) {
      add_if_secret(name, value, secrets);
    }
  }
  return secrets;
}

}  // namespace ablab
