#include "llama/candidates.hpp"

#include <fmt/format.h>

#include <span>

#include "llama/keys.hpp"
#include "llama/synthetic.hpp"
#include "record/names.hpp"

namespace ablab::llama {
namespace {

constexpr size_t k_max_hinted_types = 3;

/// This test runs the kernels for whole tiles, for leftover rows, and for single tokens.
constexpr const char* k_profiled_test = "pp67+tg16";

/// The ways in which attention is computed.
const std::vector<Options> k_attention_settings{{{"fa", "1"}},
                                                {{"fa", "0"}},
                                                {{"fa", "1"}, {"ctk", "q8_0"}, {"ctv", "q8_0"}},
                                                {{"fa", "1"}, {"ctk", "q4_0"}, {"ctv", "q4_0"}}};
/// MoE is listed twice to cover both code paths for experts. Q4_0 takes the path for repacked
/// weights, and Q5_0 takes the general path.
const Strings k_architectures{"moe-q4_0",       "moe-q5_0",    "hybrid-q4_0",
                              "layernorm-q4_0", "window-q4_0", "ssm-q4_0"};
/// Together, these types cover each of ggml's general ways to multiply matrices.
const Strings k_common_types{"q6_k", "q8_0", "q4_k_m", "f16", "q5_k", "iq4_xs"};

/// Powers of two are where kernels switch methods. The odd sizes exercise partial tiles.
const std::vector<int> k_all_batches{1, 2, 3, 4, 8, 13, 16, 32, 64, 101, 128, 256, 512};
const std::vector<int> k_few_batches{1, 4, 64};

Strings hinted_types(const Strings& types, const Strings& functions) {
  Strings hinted;
  for (const std::string& function : functions) {
    // Take the first type in the name, which is the weights' type: q4_0 in ggml_vec_dot_q4_0_q8_0.
    const Strings name =
        search(lower(function), fmt::format("(?<![a-z])(?!f32)({})(?![a-z])", join(types, "|")));
    if (!types.empty() && !name.empty() && hinted.size() < k_max_hinted_types) {
      add_unique(hinted, name[1]);
    }
  }
  return hinted;
}

Strings changed_lines(const std::string& diff) {
  return split(replace_pattern(diff, R"(^ .*\n)", ""), '\n');
}

/// Prefixes each CUDA kernel with the name of its weight type, which its template argument gives
/// only as a number. The GGUF format fixes those numbers.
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
    for (const std::string& model : m_steering.models.empty() ? models : m_steering.models) {
      for (const std::string& test :
           m_steering.tests.empty() ? Strings{k_profiled_test} : m_steering.tests) {
        add({.model = model, .test = test});
      }
    }
  }

  void add_types(const Strings& types) {
    for (const std::string& type : types) {
      add_models({"synthetic/135m-" + type});
    }
  }

  void add_attention() {
    for (size_t index = 0; m_steering.tests.empty() && index < k_attention_settings.size();
         ++index) {
      // Default to the tiny model, because a larger one is slow to fill 1024 tokens of context.
      add({.model = m_steering.models.empty() ? "synthetic/tiny-q4_0" : m_steering.models[0],
           .test = std::string(k_profiled_test) + "@d1024",
           .params = k_attention_settings[index]});
    }
  }

private:
  const Steering& m_steering;
  std::vector<CellSpec> m_cells;
};

}  // namespace

Candidates list_candidates(const Steering& steering, const Strings& weight_types,
                           const Strings& changed_functions) {
  Strings hints = changed_functions;
  append(hints, changed_lines(steering.diff));
  const Strings hinted = hinted_types(weight_types, hints);
  // Without the baseline's libggml, ablab can generate only dense models of a few types.
  const bool has_ggml = !weight_types.empty();
  CandidateList list(steering);
  list.add_models({k_default_model});
  list.add_types(hinted);
  Candidates candidates{.standard = list.cells()};
  candidates.likely = list.cells().size();

  list.add_attention();
  list.add_types(has_ggml ? k_architectures : Strings{});
  for (const std::string& type : hinted) {
    list.add_types({"moe-" + type});
  }
  list.add_types(has_ggml ? weight_types : Strings{"q8_0", "q4_k_m", "q6_k", "f16"});
  candidates.all = list.cells();
  return candidates;
}

std::vector<SweepLine> list_sweep(const Steering& steering, const Strings& weight_types,
                                  const Strings& changed_functions,
                                  const std::vector<CellSpec>& workloads, size_t threads) {
  if (!steering.tests.empty()) {
    return transformed(workloads, [](const CellSpec& cell) { return SweepLine{cell}; });
  }
  std::vector<SweepLine> lines;
  const auto add = [&](CellSpec cell, const std::vector<int>& batches) {
    cell.test = replace_pattern(cell.test, R"(\A[^@]+)", "");
    lines.push_back({steering.models.empty() ? smallest_form(cell) : cell, batches});
  };
  const CellSpec& first = workloads.at(0);
  add(first, k_all_batches);
  for (const CellSpec& other : std::span(workloads).subspan(1)) {
    add(other, k_few_batches);
  }
  const auto with_attention = [&](const char* depth, const Options& settings) {
    CellSpec cell = first;
    cell.test = depth;
    std::erase_if(cell.params, [&](const auto& param) {
      return std::ranges::count(steering.params, param.first, &Axis::name) == 0;
    });
    cell.params.insert(settings.begin(), settings.end());
    return cell;
  };
  for (const Options& settings : k_attention_settings) {
    add(with_attention("@d1024", settings), k_few_batches);
  }
  if (threads > 1) {
    CellSpec alone = first;
    alone.threads = 1;
    add(alone, k_few_batches);
  }
  add(with_attention("@d4096", k_attention_settings[0]), {1, 4});
  add(with_attention("@d4096", k_attention_settings[1]), {1, 4});
  if (!steering.models.empty()) {
    return lines;
  }
  // Add a larger model, because the smallest fits in a CPU cache and has narrow matrices.
  lines.push_back(
      {{first.tier, replace_all(first.model, "/tiny-", "/135m-"), "", first.params}, {1, 16}});
  // A changed function has this weight type in its name, so other types are unlikely to matter.
  const std::string type = parse_synthetic(first.model).value().usual_type();
  if (type != "q4_0" && contains(hinted_types(weight_types, changed_functions), type)) {
    return lines;
  }
  Strings others = k_common_types;
  append(others, k_architectures);
  for (const std::string& other : others) {
    if (contains(weight_types, parse_synthetic("synthetic/tiny-" + other).value().usual_type())) {
      add({first.tier, "synthetic/tiny-" + other, "", with_attention("", {}).params}, {1, 32});
    }
  }
  return lines;
}

Candidates list_gpu_candidates(const Steering& steering, const Strings& weight_types,
                               const Strings& changed_kernels, const std::string& device) {
  // With a small model, kernel launch overhead would be most of the time.
  Strings models{"synthetic/1b-q4_k_m"};
  const Strings hints =
      changed_kernels.empty() ? changed_lines(steering.diff) : with_type_names(changed_kernels);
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
  return {.all = {list.cells().at(0)}, .standard = list.cells()};
}

CellSpec smallest_form(CellSpec cell) {
  cell.model = replace_pattern(cell.model, R"(\Asynthetic/[^-]+)", "synthetic/tiny");
  return cell;
}

CellSpec quickest_form(CellSpec cell, const Steering& steering) {
  // Do not shorten a test with a depth ("@d1024"): with fewer tokens, attention runs other code.
  if (steering.tests.empty() && !has_text(cell.test, "@")) {
    cell.test = cell.test.starts_with("pp") ? "pp16" : "tg4";
  }
  return steering.models.empty() ? smallest_form(cell) : cell;
}

}  // namespace ablab::llama
