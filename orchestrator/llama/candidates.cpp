#include "llama/candidates.hpp"

#include <fmt/format.h>

#include "llama/keys.hpp"
#include "record/names.hpp"

namespace ablab::llama {
namespace {

constexpr size_t k_max_hinted_types = 3;

/// Short, since a verdict needs many launches and not long ones.
const Strings k_short_tests{"tg32", "pp128"};
const Strings k_quick_tests{"tg16", "pp32"};

/// Attention at a depth, each type of KV cache, and the kernels for small batches.
const std::vector<CellSpec> k_settings{
    {.test = "tg32@d1024", .params = {{"fa", "1"}}},
    {.test = "pp128@d1024", .params = {{"fa", "1"}}},
    {.test = "tg32@d1024", .params = {{"fa", "0"}}},
    {.test = "pp128@d1024", .params = {{"fa", "0"}}},
    {.test = "tg32@d1024", .params = {{"fa", "1"}, {"ctk", "q8_0"}, {"ctv", "q8_0"}}},
    {.test = "tg32@d1024", .params = {{"fa", "1"}, {"ctk", "q4_0"}, {"ctv", "q4_0"}}},
    {.test = "pp64", .params = {{"ub", "4"}}}};

Strings hinted_types(const Strings& types, const Strings& functions) {
  Strings hinted;
  for (const std::string& function : functions) {
    // A kernel's name has the type of the weights before that of the activations.
    const Strings name =
        search(lower(function), fmt::format("(?<![a-z])(?!f32)({})(?![a-z])", join(types, "|")));
    if (!types.empty() && !name.empty() && hinted.size() < k_max_hinted_types) {
      add_unique(hinted, name[1]);
    }
  }
  return hinted;
}

/// A CUDA kernel has its type as a template's argument. GGUF files fix these numbers.
Strings with_type_names(Strings kernels) {
  const Strings by_number = split_words(
      "f32 f16 q4_0 q4_1 - - q5_0 q5_1 q8_0 - q2_k q3_k q4_k q5_k q6_k - iq2_xxs iq2_xs iq3_xxs "
      "iq1_s iq4_nl iq3_s iq2_s iq4_xs - - - - - iq1_m bf16 - - - tq1_0 tq2_0 - - - mxfp4 nvfp4 "
      "q1_0 q2_0");
  for (std::string& kernel : kernels) {
    if (const Strings type = search(kernel, R"(\(ggml_type\)(\d{1,3}))");
        !type.empty() && std::stoul(type[1]) < by_number.size()) {
      kernel.insert(0, by_number[std::stoul(type[1])] + " ");
    }
  }
  return kernels;
}

class CandidateList {
public:
  explicit CandidateList(const Steering& steering) : m_steering(steering) {}

  const std::vector<CellSpec>& cells() const { return m_cells; }

  void add(const CellSpec& cell) {
    for (Options params : combinations(m_steering.params)) {
      params.insert(cell.params.begin(), cell.params.end());
      add_unique(m_cells, {.model = cell.model, .test = cell.test, .params = params});
    }
  }

  void add_models(const Strings& models) {
    const Strings& tests = m_steering.is_quick ? k_quick_tests : k_short_tests;
    for (const std::string& model : m_steering.models.empty() ? models : m_steering.models) {
      for (const std::string& test : m_steering.tests.empty() ? tests : m_steering.tests) {
        add({.model = model, .test = test});
      }
    }
  }

  void add_types(const Strings& types) {
    for (const std::string& type : types) {
      add_models({"synthetic/135m-" + type});
    }
  }

  void add_settings(size_t count) {
    for (size_t index = 0; m_steering.tests.empty() && index < count; ++index) {
      CellSpec cell = k_settings[index];
      // Filling the context of a larger model would take most of the time.
      cell.model = has_text(cell.test, "@") ? "synthetic/tiny-q4_0" : k_default_model;
      cell.model = m_steering.models.empty() ? cell.model : m_steering.models[0];
      add(cell);
    }
  }

private:
  const Steering& m_steering;
  std::vector<CellSpec> m_cells;
};

}  // namespace

Candidates list_candidates(const Steering& steering, const Strings& weight_types,
                           const Strings& changed_functions) {
  const Strings hinted = hinted_types(weight_types, changed_functions);
  // Without ggml, ablab can make only dense models of a few types.
  const bool has_ggml = !weight_types.empty();
  CandidateList list(steering);
  list.add_models({k_default_model});
  list.add_types(hinted);
  Candidates candidates{.common = list.cells().at(0), .likely = list.cells().size()};
  if (steering.tests.empty()) {
    candidates.common.test = steering.is_quick ? "pp16+tg4" : "pp64+tg16";
  }

  CandidateList standard = list;
  standard.add_settings(1);
  standard.add_models({has_ggml ? "synthetic/135m-moe-q4_k_m" : "synthetic/135m-q4_k_m"});
  candidates.standard = standard.cells();

  // Repacked weights, as Q4_0's are, bypass ggml's general code for experts. Q5_0's never are.
  list.add_types(has_ggml ? Strings{"moe-q4_0", "moe-q5_0", "hybrid-q4_0"} : Strings{});
  for (const std::string& type : hinted) {
    list.add_types({"moe-" + type});
  }
  list.add_settings(k_settings.size());
  candidates.before_other_types = list.cells().size();
  list.add_types(has_ggml ? weight_types : Strings{"q8_0", "q4_k_m", "q6_k", "f16"});
  candidates.all = list.cells();
  return candidates;
}

Candidates list_gpu_candidates(const Steering& steering, const Strings& weight_types,
                               const Strings& changed_kernels, const std::string& device) {
  // A small model would time little but the starting of kernels.
  Strings models{"synthetic/1b-q4_k_m"};
  const Strings hints = changed_kernels.empty()
                            ? split(replace_pattern(steering.diff, R"(^ .*\n)", ""), '\n')
                            : with_type_names(changed_kernels);
  for (const std::string& type : hinted_types(weight_types, hints)) {
    add_unique(models, "synthetic/1b-" + type);
  }
  const auto changes = [&](const char* pattern) {
    return changed_kernels.empty() || !search(join(changed_kernels, " "), pattern).empty();
  };
  if (!steering.is_quick || changes("moe|_id")) {
    models.emplace_back("synthetic/135m-moe-q4_0");
  }
  if (changes("ssm_|gated_delta")) {
    models.emplace_back("synthetic/135m-hybrid-q4_0");
  }
  models = steering.models.empty() ? models : steering.models;
  std::vector<CellSpec> sweep;
  for (const std::string& model : models) {
    for (const std::string& test :
         steering.tests.empty() ? Strings{"tg64", "pp512"} : steering.tests) {
      sweep.push_back({.model = model, .test = test});
    }
  }
  if (steering.tests.empty() && changes("flash_attn")) {
    sweep.push_back({.model = models[0],
                     .test = "tg64@d4096",
                     .params = {{"fa", "1"}, {"ctk", "q8_0"}, {"ctv", "q8_0"}}});
  }
  if (steering.tests.empty() && (changes("flash_attn") || !steering.is_quick)) {
    append(sweep, {{.model = models[0], .test = "tg64@d4096", .params = {{"fa", "1"}}},
                   {.model = models[0], .test = "pp512@d4096", .params = {{"fa", "1"}}},
                   {.model = models[0], .test = "pp64", .params = {{"ub", "4"}}}});
  }
  const bool is_software = !search(device, "(?i)llvmpipe|swiftshader").empty();
  CandidateList list(steering);
  for (const CellSpec& cell : sweep) {
    if (!is_software || !steering.tests.empty() || !has_text(cell.test, "@")) {
      list.add(is_software ? quickest_form(cell, steering) : cell);
    }
  }
  return {.common = list.cells().at(0), .all = {list.cells().at(0)}, .standard = list.cells()};
}

CellSpec smallest_form(CellSpec cell) {
  cell.model = replace_pattern(cell.model, R"(\Asynthetic/[^-]+)", "synthetic/tiny");
  return cell;
}

CellSpec quickest_form(CellSpec cell, const Steering& steering) {
  // Attention takes other paths for few tokens, so a test at a depth stays.
  if (steering.tests.empty() && !has_text(cell.test, "@")) {
    cell.test = cell.test.starts_with("pp") ? "pp16" : "tg4";
  }
  return steering.models.empty() ? smallest_form(cell) : cell;
}

}  // namespace ablab::llama
