#include "llama/placement.hpp"

#include <fmt/format.h>

#include <set>

#include "base/json.hpp"

namespace ablab::llama {

Options read_placement(const std::string& log) {
  // The first match is the main model's, as a draft model is loaded after it.
  const Options patterns{{"layers_offloaded", R"(offloaded (\d+)/\d+ layers to GPU)"},
                         {"layers", R"(offloaded \d+/(\d+) layers to GPU)"},
                         {"graph_splits", R"(graph splits += (\d+))"},
                         {"context_size", R"(: n_ctx += (\d+))"},
                         {"defaults/batch", R"(: n_batch += (\d+))"},
                         {"defaults/ubatch", R"(: n_ubatch += (\d+))"},
                         {"defaults/threads", R"(system_info: n_threads = (\d+))"},
                         {"defaults/unified_kv", R"(: kv_unified += (\w+))"},
                         {"defaults/type_k", R"(MiB.*, K \((\w+)\):)"},
                         {"defaults/type_v", R"(MiB.*, V \((\w+)\):)"}};
  Options placement;
  for (const auto& [name, pattern] : patterns) {
    if (const Strings match = search(log, pattern); !match.empty()) {
      placement[name] = match[1];
    }
  }
  if (const Strings attention =
          search(log, R"((?|: flash_attn += (?!auto)|Flash Attention was auto, set to )(\w+))");
      !attention.empty()) {
    placement["defaults/flash_attention"] =
        attention[1] == "1" || attention[1] == "enabled" ? "on" : "off";
  }
  std::map<std::string, double> buffers_mib;
  for (const Strings& line :
       search_all(log, R"((\w+) +(model|KV|RS|compute) buffer size = +(\d{1,9}\.\d+))")) {
    buffers_mib[fmt::format("buffers/{} {}", line[1], line[2])] += std::stod(line[3]);
  }
  for (const auto& [name, mib] : buffers_mib) {
    placement[name] = fmt::format("{:.2f}", mib);
  }
  std::set<std::string> backends;
  for (const Strings& line : search_all(
           log,
           R"((?|loaded (\w+) backend from|\| (\w+) : \w+ = |: using device ([A-Za-z]+)\d))")) {
    backends.insert(line[1]);
  }
  if (!backends.empty()) {
    placement["backends"] = join({backends.begin(), backends.end()}, ", ");
  }
  return placement;
}

Options read_server_defaults(const std::string& properties) {
  const Json json = Json::parse(properties, nullptr, false);
  Options defaults;
  const auto add = [&](const std::string& name, const Json& value) {
    if (value.is_number()) {
      defaults[name] = fmt::format("{:.7g}", value.get<double>());
    } else if (value.is_boolean() || value.is_string() || value.is_array()) {
      defaults[name] = replace_pattern(dump(value), R"([\[\]"\n])", "");
    }
  };
  const auto at = [&](const std::string& pointer) {
    return json.is_object() && json.contains(Json::json_pointer(pointer))
               ? json.at(Json::json_pointer(pointer))
               : Json();
  };
  add("build", at("/build_info"));
  add("defaults/slots", at("/total_slots"));
  add("defaults/context_of_slot", at("/default_generation_settings/n_ctx"));
  for (const std::string& name :
       split_words("temperature top_k top_p min_p repeat_penalty dry_multiplier samplers n_probs "
                   "backend_sampling speculative.type speculative.n_max speculative.p_min")) {
    add("defaults/" + name, at("/default_generation_settings/params/" + name));
  }
  return defaults;
}

}  // namespace ablab::llama
