#pragma once

// This is slow to compile, so include it from source files only.

#include <nlohmann/json.hpp>
#include <utility>

namespace ablab {

using Json = nlohmann::json;

/// Names and diffs may hold any bytes, so invalid UTF-8 is replaced instead of causing an error.
inline std::string dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

/// Throws if a number does not fit the integer type in `Value`. The JSON library would simply cast
/// it, which is undefined behaviour.
template <typename Value>
void expect_integers_fit(const Json& json) {
  if constexpr (std::is_integral_v<Value> && sizeof(Value) > 1) {
    if (!json.is_number_integer() ||
        !(json.is_number_unsigned() ? std::in_range<Value>(json.get<uint64_t>())
                                    : std::in_range<Value>(json.get<int64_t>()))) {
      throw Json::out_of_range::create(406, "an integer has a value that it cannot hold", &json);
    }
  } else if constexpr (requires { typename Value::value_type; }) {
    // The JSON library iterates over a scalar as a list of one, and over null as an empty list.
    for (const Json& item : json) {
      expect_integers_fit<typename Value::value_type>(item);
    }
  }
}

/// Use this to read any integer or container of integers, since it checks their range.
template <typename Value>
void read_checked(const Json& json, Value& value) {
  expect_integers_fit<Value>(json);
  json.get_to(value);
}

/// Like read_checked(), for a field that must be present.
template <typename Value>
Value required_field(const Json& object, const char* key) {
  Value value{};
  read_checked(object.at(key), value);
  return value;
}

/// Returns zero or an empty value if the field is missing.
template <typename Value>
Value optional_field(const Json& object, const char* key) {
  return object.contains(key) ? required_field<Value>(object, key) : Value{};
}

}  // namespace ablab
