#include "llama/flags.hpp"

#include <fmt/format.h>

#include "record/experiment.hpp"

namespace ablab::llama {
namespace {

/// Each entry lists the names that one flag has had across versions.
const std::vector<Strings> k_renamed_flags = transformed(
    Strings{"--spec-draft-n-max --draft-max --draft-n --draft",
            "--spec-draft-n-min --draft-min --draft-n-min", "--spec-draft-p-min --draft-p-min",
            "--spec-draft-model -md", "--spec-draft-hf -hfd", "--spec-draft-ngl -ngld",
            "--spec-draft-device -devd", "--spec-draft-type-k -ctkd", "--spec-draft-type-v -ctvd",
            "--ctx-checkpoints --swa-checkpoints", "--no-ui --no-webui"},
    split_words);

/// The entry of --help for this flag; empty if the flag is unknown or has been removed.
std::string entry_for(const std::string& flag, const std::string& help) {
  const Strings entry = search(
      help, fmt::format(R"(^(?:-\S+, +)*{}(?![\w-])[^\n]*(?:\n +[^\n]*)?)", literal_pattern(flag)));
  return entry.empty() || has_text(entry[0], "has been removed") ? "" : entry[0];
}

std::string known_name(const std::string& flag, const std::string& help) {
  for (const Strings& names : k_renamed_flags) {
    for (const std::string& name :
         contains(names, flag) && entry_for(flag, help).empty() ? names : Strings{}) {
      if (!entry_for(name, help).empty()) {
        return name;
      }
    }
  }
  return flag;
}

}  // namespace

bool is_flag(const std::string& word) {
  return !search(word, R"(\A--?[A-Za-z])").empty();
}

std::string value_of(const Strings& arguments, const std::string& flags) {
  const auto found = search_all(join(arguments, "\n"), fmt::format(R"(^(?:{})\n(.*)$)", flags));
  return found.empty() ? "" : found.back()[1];
}

Strings respelt(const Strings& arguments, const std::string& help) {
  const std::string attention = entry_for("-fa", help);
  const std::string layers = entry_for("-ngl", help);
  Strings words;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const std::string& word = arguments[index];
    const std::string value =
        index + 1 < arguments.size() && !is_flag(arguments[index + 1]) ? arguments[index + 1] : "";
    const bool is_attention = short_flag(word) == "-fa" && !attention.empty();
    if (is_attention && search(attention, "--flash-attn [[<F]").empty()) {
      // In this older version, -fa is a switch that takes no value.
      index += value.empty() ? 0 : 1;
      append(words, contains(split_words("off auto 0 -1 false disabled"), value) ? Strings{}
                                                                                 : Strings{word});
    } else if (is_attention && value.empty()) {
      append(words, {word, "on"});
    } else if (short_flag(word) == "-ngl" && value == "all" && !has_text(layers, "'all'")) {
      append(words, {word, "999"});
      ++index;
    } else {
      words.push_back(known_name(word, help));
    }
  }
  return words;
}

std::string flag_of(const std::string& parameter) {
  if (parameter.starts_with('-')) {
    return parameter;
  }
  const bool is_long =
      !search(parameter, R"([-_]|\A(poll|numa|prio|delay|mmap|rpc|.{6,})\z)").empty();
  return (is_long ? "--" : "-") + replace_all(parameter, "_", "-");
}

std::string short_flag(const std::string& word) {
  static const Options k_short{
      {"--batch-size", "-b"},     {"--ubatch-size", "-ub"},   {"--flash-attn", "-fa"},
      {"--cache-type-k", "-ctk"}, {"--cache-type-v", "-ctv"}, {"--ctx-size", "-c"},
      {"--threads-batch", "-tb"}, {"--n-gpu-layers", "-ngl"}, {"--gpu-layers", "-ngl"},
      {"--n-cpu-moe", "-ncmoe"},  {"--cpu-mask", "-C"},       {"--model-draft", "-md"},
      {"--parallel", "-np"},      {"--split-mode", "-sm"},    {"--no-kv-offload", "-nkvo"}};
  return k_short.contains(word) ? k_short.at(word) : word;
}

Strings merge_arguments(const Strings& common, const Strings& own) {
  Strings merged;
  bool overridden = false;
  for (const std::string& word : common) {
    overridden =
        is_flag(word) ? std::ranges::count(own, short_flag(word), short_flag) > 0 : overridden;
    if (!overridden) {
      merged.push_back(word);
    }
  }
  append(merged, own);
  // Write the value of -fa as 1 or 0, because older versions silently treat "-fa on" as off.
  for (size_t i = 1; i < merged.size(); ++i) {
    const std::string word = lower(merged[i]);
    if ((merged[i - 1] == "-fa" || merged[i - 1] == "--flash-attn") && word != "auto") {
      merged[i] = contains(Strings{"on", "true", "yes"}, word) ? "1" : word;
      merged[i] = contains(Strings{"off", "false", "no"}, word) ? "0" : merged[i];
    }
  }
  return merged;
}

}  // namespace ablab::llama
