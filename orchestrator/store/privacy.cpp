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

/// Finds NAME=VALUE and --flag VALUE, also inside a string of flags.
void add_secret_arguments(const Strings& arguments, Strings& secrets) {
  for (const Strings& words : {arguments, split_words(join(arguments, " "))}) {
    for (size_t index = 0; index < words.size(); ++index) {
      for (const Strings& setting :
           search_all(words[index], R"(([\w-]+)=(?=[\\"']*([^"';\\]*)))")) {
        add_if_secret(setting[1], setting[2], secrets);
      }
      if (index + 1 < words.size() && !search(words[index], R"(\A--?[\w-]+\z)").empty()) {
        add_if_secret(words[index], words[index + 1], secrets);
      }
    }
  }
}

/// The words of the run's own labels.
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

}  // namespace

Scrubber::Scrubber(const Run& run) : m_secrets(run.secrets) {
  for (const auto& [name, value] : own_environment()) {
    add_if_secret(name, value, m_secrets);
    add_secret_arguments({value}, m_secrets);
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
  const std::string labels = join(labels_of(run), " ");
  const PrivateNames own = own_private_names();
  for (const std::string& home : own.homes) {
    if (home.size() > 1) {
      m_replacements.emplace_back(
          fmt::format(R"((?<![\w.])(-[A-Za-z]+)?{}(?![\w.-]))", literal_pattern(home)), "$1~");
    }
  }
  m_replacements.emplace_back(R"((?<![\w.~}])(-[A-Za-z]+)?/home/[\w.-]+)", "$1/home/<user>");
  for (const auto& [names, mask] :
       {std::pair(own.hosts, "<host>"), std::pair(own.users, "<user>")}) {
    for (const std::string& name : names) {
      if (name.size() < 3 || contains(kept, lower(name))) {
        continue;
      }
      // In an absolute path or an address, it can be nothing but the name.
      const std::string pattern = literal_pattern(name);
      m_replacements.emplace_back(
          fmt::format(
              R"(((?<![\w.:/*)\]])(?:-[A-Za-z]+)?/(?:[\w.-]+/){{1,16}}[\w.-]*?|\w@)(?<![[:alnum:]]){0}(?![[:alnum:]])|\b{0}(?=@\w))",
              pattern),
          fmt::format("$1{}", mask));
      // A fork's public URL is what others need in order to repeat the run.
      if (!has_word(labels, name)) {
        m_word_replacements.emplace_back(
            fmt::format(R"((?<!github\.com/)(?<![\w<]){}(?!\w))", pattern), mask);
      }
    }
  }
}

std::string Scrubber::in_code(std::string text) const {
  for (const std::string& secret : m_secrets) {
    text = replace_all(std::move(text), secret, "<hidden>");
  }
  for (const auto& [pattern, replacement] : m_replacements) {
    text = replace_pattern(text, pattern, replacement);
  }
  return text;
}

std::string Scrubber::operator()(std::string text) const {
  text = in_code(std::move(text));
  for (const auto& [pattern, replacement] : m_word_replacements) {
    text = replace_pattern(text, pattern, replacement);
  }
  return text;
}

Strings secrets_of(const Experiment& experiment) {
  Strings secrets;
  std::vector<Options> settings{experiment.build.cmake, experiment.bench.env};
  for (const Axis& axis : experiment.bench.params) {
    for (const std::string& value : axis.values) {
      settings.push_back({{axis.name, value}});
    }
  }
  for_each_argument_list(experiment,
                         [&](const Strings& words) { add_secret_arguments(words, secrets); });
  for (const ArmSpec& arm : experiment.arms) {
    append(settings, {arm.cmake, arm.env});
  }
  for (const MatrixEntry& entry : experiment.matrix) {
    settings.push_back(entry.cmake);
  }
  for (const Options& options : settings) {
    for (const auto& [name, value] : options) {
      add_if_secret(name, value, secrets);
      add_secret_arguments({value}, secrets);
    }
  }
  return secrets;
}

}  // namespace ablab
