#include "llama/flags.hpp"

#include "record/experiment.hpp"

namespace ablab::llama {
namespace {

bool is_flag(const std::string& word) {
  return !search(word, R"(\A--?[A-Za-z])").empty();
}

}  // namespace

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
  // Older versions accept "-fa on" and take it as off. The digits mean the same everywhere.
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
