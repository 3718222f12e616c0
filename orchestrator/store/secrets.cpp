#include "store/secrets.hpp"

#include <fmt/format.h>

#include <cctype>

#include "platform/system.hpp"
#include "record/names.hpp"

namespace ablab {
namespace {

/// Shorter values, such as "1" or "true", are not hidden, since that would garble the report.
constexpr size_t k_min_secret = 6;

constexpr const char* k_secret_name =
    R"((?i)(token|pass(word|wd|phrase)?|credentials?|cookie|auth(orization)?|[_-]pat|[_-]pwd|)"
    R"(\A-hft|(api|access|private|[_-])key)([_-]id|_?\d+)?\z|secret|password)";

/// Matches secrets by their form, such as "?key=..." in a URL, "ghp_..." or `password = "..."`. A
/// *_token setting counts as a secret only if its value mixes letters and digits. Otherwise
/// harmless model settings such as eos_token would be hidden.
constexpr const char* k_secret_form =
    R"([?&][\w-]*(?i:token|key|secret|password|sig|signature)=\K[^&\s"']+|)"
    R"re((?:--api-key|--hf-token|-hft)"?, "?\K[^\s"',\]]+(?="?[,\]])|)re"
    R"(\bBearer \K[\w.~+/=-]{8,}|\b(?:hf|gh[pousr]|github_pat)_\w{30,}|)"
    R"re((?i:password|passwd|secret|(?:api|access|secret|private)_?key)(?:["']? *[=:] *["']|=|: +(?=\S+$))\K(?![$<{])[^\s"'(),;&\\]{6,}+(?![(])|)re"
    R"((?i:_token)(?:["']? *[=:] *["']|=)\K(?=[\w-]*[A-Za-z])(?=[\w-]*\d)[\w-]{12,})";

/// Matches a password or token in a URL or after curl's -u, and each value in a list of cookies.
constexpr const char* k_credential = R"(://[^/\s:@]*:\K[^/\s]+(?=@)|://\K[^/\s:@]{20,}(?=@)|)"
                                     R"((?<!\S)(?:-u|--(?:proxy-)?user)[ ="']*[^\s:/]+:\K[^\s"']+|)"
                                     R"((?:(?i:cookie)[: ][ "']*|\G; *)[\w.-]+=\K[^;\s"']+)";

/// Each pattern captures a name and its value, as written in variables, flags, headers or JSON. A
/// look-ahead matches the value without consuming it, so that B=x is also found inside A="B=x".
const Strings k_named_values{
    R"((?<![\w/-])([\w-]+)[\\"']* *[=:] *(?=\\*"(.*?)\\*"(?!\w)))",
    R"((?<![\w/-])([\w-]+)[\\"']* *[=:] *(?='([^']*)'))",
    (R"((?<![\w/-])([\w-]+)[\\"']* *(?:=|:(?!:) *)(?=(?:[\\"']*(?i:bearer|basic|token|api-?key) +)?)"
     R"(([^\s\\"']+?)(?:[&,][\w-]+=|[,}\]]*(?:[\s\\"';]|\z))))"),
    R"re((?<!\S)(--?[\w-]+) +(?=(?|"([^"]*)"|'([^']*)'|([^-\s;][^\s;]*))))re",
    R"(\A(?|(--[\w-]+)=|([\w-]+): +(?:\S+ +)?)(.*)\z)"};

/// Adds `value` if `name` marks it as a secret, and also adds any secrets inside `value`.
void add_secrets(const std::string& name, const std::string& value, Strings& secrets) {
  if (!search(name, k_secret_name).empty()) {
    secrets.push_back(value);
  }
  for (const char* pattern : {k_secret_form, k_credential}) {
    for (const Strings& match : search_all(value, pattern)) {
      secrets.push_back(match[0]);
    }
  }
  for (const std::string& pattern : k_named_values) {
    for (const Strings& match : search_all(value, pattern)) {
      append(secrets, search(match[1], k_secret_name).empty() ? Strings{} : Strings{match[2]});
    }
  }
}

void add_secret_arguments(const Strings& words, Strings& secrets) {
  for (size_t index = 0; index < words.size(); ++index) {
    const bool follows_flag = index > 0 && !search(words[index - 1], R"(\A--?[\w-]+\z)").empty() &&
                              !words[index].starts_with("--");
    add_secrets(follows_flag ? words[index - 1] : "", words[index], secrets);
    // curl's -u and --cookie take their value from the next word.
    for (const Strings& match :
         search_all(follows_flag ? words[index - 1] + " " + words[index] : "", k_credential)) {
      secrets.push_back(match[0]);
    }
  }
}

/// All values of each variable, option and parameter.
std::map<std::string, Strings> settings_in(const Experiment& experiment) {
  std::vector<Options> lists{own_environment(), experiment.build.cmake, experiment.bench.env};
  for (const ArmSpec& arm : experiment.arms) {
    append(lists, {arm.cmake, arm.env, {{"url", arm.url}}});
  }
  append(lists, transformed(experiment.matrix, &MatrixEntry::cmake));
  append(lists, transformed(experiment.bench.cells, &CellSpec::params));
  std::map<std::string, Strings> settings{{"url", {experiment.upstream.url, experiment.releases}}};
  for (const Options& list : lists) {
    for (const auto& [name, value] : list) {
      settings[name].push_back(value);
    }
  }
  for (const Axis& axis : experiment.bench.params) {
    append(settings[axis.name], axis.values);
  }
  return settings;
}

/// A pattern that matches the secret, even when it is quoted for a shell or YAML, or URL-escaped.
std::string secret_pattern(const std::string& secret) {
  if (!search(secret, R"(\A[\da-f]+\z)").empty()) {
    // A secret of hex digits must not match inside a digest, a number or a result's id.
    return fmt::format(R"((?<![\da-f])(?<!\d\.)(?<!\d{{8}}-){}(?![\da-f]|\.\d|-\d{{6}}-))", secret);
  }
  std::string pattern;
  for (const Strings& part : search_all(secret, R"((?s)%([[:xdigit:]]{2})|[\\"']+|.)")) {
    const int byte =
        part[1].empty() ? static_cast<unsigned char>(part[0][0]) : std::stoi(part[1], nullptr, 16);
    if (has_text(R"(\"')", std::string(1, static_cast<char>(byte)))) {
      pattern += R"((?:[\\"']|%2[27]|%5[Cc])+)";
    } else if (part[1].empty() && std::isalnum(byte) != 0) {
      pattern += part[0];
    } else {
      pattern += fmt::format(R"((?:(?i:%{0:02x})|\x{0:02x}))", byte);
    }
  }
  return pattern;
}

}  // namespace

bool is_ordinary_word(const std::string& word) {
  static const Strings k_words = split_words(
      "root user admin ubuntu debian runner test build bench dev localhost linux llama ggml git "
      "server default values peak_memory");
  return contains(k_words, word) || is_enum_name(word) || contains(warning_codes(), word);
}

Strings secrets_of(const Experiment& experiment) {
  std::map<std::string, Strings> settings = settings_in(experiment);
  Strings found;
  for (const auto& [name, values] : settings) {
    for (const std::string& value : values) {
      add_secrets(name, value, found);
    }
  }
  for_each_argument_list(experiment,
                         [&](const Strings& words) { add_secret_arguments(words, found); });
  Strings secrets;
  for (const std::string& value : found) {
    // If the value is {NAME} or $NAME, the secrets are the values of that parameter or variable.
    const Strings name = search(value, R"(\A(?|\$?\{(\w+)\}?|\$([A-Z_\d]+))\z)");
    append(secrets, name.empty() ? Strings{value} : settings[name[1]]);
  }
  std::erase_if(secrets, [](const std::string& value) {
    std::error_code absent;
    return value.size() < k_min_secret || is_ordinary_word(value) ||
           (value.starts_with('/') && std::filesystem::exists(value, absent));
  });
  // Longest first, since one secret may contain another.
  std::ranges::stable_sort(secrets, std::greater{}, &std::string::size);
  return secrets;
}

Strings without_keys(Strings words) {
  for (size_t index = 1; index < words.size(); ++index) {
    if (contains(split_words("--api-key --hf-token -hft"), words[index - 1])) {
      words[index] = "<hidden>";
    }
  }
  return words;
}

std::string without_secrets(std::string text, const Strings& secrets) {
  static std::map<std::string, std::string> patterns;
  for (const std::string& secret : secrets) {
    if (!patterns.contains(secret)) {
      patterns[secret] = secret_pattern(secret);
    }
    text = replace_pattern(text, patterns[secret], "<hidden>");
  }
  return replace_pattern(text, k_secret_form, "<hidden>");
}

}  // namespace ablab
