#include "llama/bench_io.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "bench/json_output.hpp"

namespace ablab::llama {
namespace {

std::vector<Json> find_records(const std::string& text) {
  std::vector<Json> records;
  for (const Json& value : find_json(text)) {
    std::ranges::copy_if(value.is_array() ? value : Json::array({value}),
                         std::back_inserter(records),
                         [](const Json& record) { return record.contains("samples_ns"); });
  }
  return records;
}

Options settings_of(const Json& record) {
  Options settings;
  for (const auto& [name, value] : record.items()) {
    if (!search(name, R"(\A(build_|avg_|stddev_|samples_|test|model_|cpu_info))").empty()) {
      continue;
    }
    if (value.is_boolean()) {
      settings[name] = value ? "1" : "0";
    } else {
      settings[name] = value.is_string() ? value.get<std::string>() : value.dump();
    }
  }
  return settings;
}

/// Unless no_op_offload is set, large operations go to the GPU even if it holds no layers.
bool uses_gpu(Options settings) {
  return !settings["gpu_info"].empty() && settings["devices"] != "none" &&
         (settings["n_gpu_layers"] != "0" || settings["no_op_offload"] != "1");
}

BenchRecord read_record(const Json& json) {
  BenchRecord record{
      .samples_ns = json.at("samples_ns"),
      .test = {required_field<int>(json, "n_prompt"), required_field<int>(json, "n_gen"),
               optional_field<int>(json, "n_depth")},
      .settings = settings_of(json)};
  record.on_gpu = uses_gpu(record.settings);
  record.work = fmt::format("{} prompt and {} generated tokens at depth {} with {} parameters",
                            record.test.prompt, record.test.generated, record.test.depth,
                            optional_field<uint64_t>(json, "model_n_params"));
  if (record.samples_ns.empty() || std::ranges::min(record.samples_ns) <= 0 ||
      int64_t{record.test.prompt} + record.test.generated <= 0) {
    throw BadOutput("its record has no tokens or no time");
  }
  return record;
}

}  // namespace

std::string test_name(const TestShape& test) {
  Strings parts;
  if (test.prompt > 0) {
    parts.push_back(fmt::format("pp{}", test.prompt));
  }
  if (test.generated > 0) {
    parts.push_back(fmt::format("tg{}", test.generated));
  }
  return join(parts, "+") + (test.depth > 0 ? fmt::format("@d{}", test.depth) : "");
}

std::optional<TestShape> parse_test_name(const std::string& name) {
  const Strings parts = search(
      lower(replace_all(name, " ", "")),
      R"(\A(?:pp([1-9]\d{0,6})(?:\+(?=tg)|(?!tg)))?(?:tg([1-9]\d{0,6}))?(?:@d(\d{1,7}))?\z)");
  if (parts.empty() || (parts[1].empty() && parts[2].empty())) {
    return std::nullopt;
  }
  const auto number = [&](size_t part) { return parts[part].empty() ? 0 : std::stoi(parts[part]); };
  return TestShape{number(1), number(2), number(3)};
}

Strings test_arguments(const TestShape& test) {
  Strings argv{"-p", std::to_string(test.prompt), "-n", std::to_string(test.generated)};
  if (test.prompt > 0 && test.generated > 0) {
    argv = {"-p", "0", "-n", "0", "-pg", fmt::format("{},{}", test.prompt, test.generated)};
  }
  if (test.depth > 0) {
    append(argv, {"-d", std::to_string(test.depth)});
  }
  return argv;
}

size_t parts_in_repetition(const TestShape& test) {
  return test.prompt > 0 && test.generated > 0 ? 2 : 1;
}

BenchRecord parse_bench_output(const std::string& stdout_text) {
  const std::vector<Json> records = find_records(stdout_text);
  if (records.empty()) {
    throw BadOutput(has_text(stdout_text, "{") ? "its output ends in the middle of a record"
                                               : "it printed no result rows");
  }
  if (records.size() > 1) {
    throw BadOutput(
        fmt::format("it ran {} tests, and a launch must run one. Give each argument "
                    "one value, and use 'arms' to compare values",
                    records.size()));
  }
  try {
    return read_record(records[0]);
  } catch (const Json::exception& error) {
    throw BadOutput(fmt::format("its record is not llama-bench's: {}", error.what()));
  }
}

}  // namespace ablab::llama
