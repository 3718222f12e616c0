#include "bench/json_output.hpp"

#include <optional>
#include <sstream>

#include "base/text.hpp"

namespace ablab {

std::vector<nlohmann::json> find_json(const std::string& output) {
  // Python and Google Benchmark print NaN and Infinity, which JSON does not allow.
  const std::string text = replace_pattern(
      output, R"(([:,\[]\s{0,99})-?(?i:nan|inf(?:inity)?)(?=\s{0,99}[,\]}]))", "$1null");
  std::vector<nlohmann::json> values;
  std::istringstream stream(text);
  // After a list fails to parse, parsing restarts one character later. This budget keeps a long run
  // of brackets from taking quadratic time.
  size_t bytes_left = 16 * text.size() + 100000;
  for (size_t at = text.find_first_of("{["); at != std::string::npos;
       at = text.find_first_of("{[", at)) {
    stream.seekg(static_cast<std::streamoff>(at));
    std::optional<nlohmann::json> value;
    try {
      stream >> value.emplace();
    } catch (const nlohmann::json::exception&) {
      value.reset();
    }
    stream.clear();
    const auto end = static_cast<size_t>(stream.tellg());
    if (end - at > bytes_left) {
      break;
    }
    bytes_left -= end - at;
    // Skip a value that follows a key. It is only a fragment of an object that failed to parse.
    const size_t lead = std::min<size_t>(at, 8);
    if (value && !trim(text.substr(at - lead, lead)).ends_with("\":")) {
      values.push_back(std::move(*value));
    }
    at = value ? end : std::max(at + 1, text[at] == '{' ? end - 1 : 0);
  }
  return values;
}

}  // namespace ablab
