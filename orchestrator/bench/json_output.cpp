#include "bench/json_output.hpp"

#include <sstream>

namespace ablab {

std::vector<nlohmann::json> find_json(const std::string& text) {
  std::vector<nlohmann::json> values;
  std::istringstream stream(text);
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
      ++at;
    }
  }
  return values;
}

}  // namespace ablab
