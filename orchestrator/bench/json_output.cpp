#include "bench/json_output.hpp"

#include <sstream>

namespace ablab {

std::vector<nlohmann::json> find_json(const std::string& text) {
  std::vector<nlohmann::json> values;
  std::istringstream stream(text);
  // Each failed try starts again one character on, which on endless brackets would take for ever.
  size_t bytes_left = 16 * text.size() + 100000;
  for (size_t at = text.find_first_of("{["); at != std::string::npos;
       at = text.find_first_of("{[", at)) {
    stream.clear();
    stream.seekg(static_cast<std::streamoff>(at));
    try {
      nlohmann::json value;
      stream >> value;
      values.push_back(std::move(value));
      at = static_cast<size_t>(stream.tellg());
    } catch (const nlohmann::json::exception&) {
      stream.clear();
      const size_t scanned = static_cast<size_t>(stream.tellg()) - at;
      if (scanned > bytes_left) {
        break;
      }
      bytes_left -= scanned;
      ++at;
    }
  }
  return values;
}

}  // namespace ablab
