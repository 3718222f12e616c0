#include "ggml/ops_output.hpp"

#include <cmath>
#include <set>

namespace ablab::ggml {
namespace {

Options variables_of(const OpCase& one) {
  Options variables;
  for (const Strings& match : search_all(one.variables, R"((\w+)=(.*?)(?=,\w+=|\z))")) {
    variables[match[1]] += match[2];
  }
  return variables;
}

}  // namespace

std::vector<OpCase> parse_op_cases(const std::string& stdout_text) {
  std::vector<OpCase> cases;
  std::set<std::string> seen;
  for (const Strings& line : search_all(
           stdout_text,
           R"(^ *(\w+)\((.*)\): +\d+ runs - +\S+ us/run - +([\d.]+) (?:([kMGT])FLOP|kB)/run)")) {
    const bool counts_flops = !line[4].empty();
    // In test-backend-ops, a GB is 2^30 bytes. A tiny case prints as 0 kB, so use at least 1.
    const double work =
        counts_flops
            ? std::stod(line[3]) * std::pow(1000, std::string_view("kMGT").find(line[4])) / 1e6
            : std::max(std::stod(line[3]), 1.0) / (1024 * 1024);
    if (seen.insert(line[1] + line[2]).second) {
      cases.push_back({line[1], line[2], counts_flops ? "GFLOPS" : "GB/s", work});
    }
  }
  return cases;
}

Strings parse_op_devices(const std::string& stdout_text) {
  Strings devices;
  for (const Strings& line : search_all(stdout_text, R"(^Backend \d+/\d+: (\S+))")) {
    devices.push_back(line[1]);
  }
  return devices;
}

std::vector<Cell> op_cells(const std::vector<OpCase>& cases) {
  std::map<std::pair<std::string, std::string>, std::set<std::string>> values;
  std::set<std::string> units;
  for (const OpCase& one : cases) {
    units.insert(one.unit);
    for (const auto& [name, value] : variables_of(one)) {
      values[{one.op, name}].insert(value);
    }
  }
  std::vector<Cell> cells;
  for (const OpCase& one : cases) {
    Options params = variables_of(one);
    std::erase_if(params, [&](const auto& variable) {
      return values[{one.op, variable.first}].size() == 1 &&
             !contains(split_words("type type_a m n k ne"), variable.first);
    });
    if (units.size() > 1) {
      params["unit"] = one.unit;
    }
    cells.push_back({.test = one.op, .repeats = true, .params = params});
  }
  return cells;
}

}  // namespace ablab::ggml
