#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace ablab {

constexpr double k_mebibyte = 1024.0 * 1024.0;

/// Parses a finite decimal number. Gives nothing if the text holds anything else.
std::optional<double> parse_number(const std::string& text);
/// "1.5%" or "1.5 %" gives 0.015. A bare number is ambiguous, and is not accepted.
std::optional<double> parse_percent(const std::string& text);
/// Seconds, from "90s", "20m", "1.5 h", "1h30m" or a bare number of seconds.
std::optional<double> parse_duration(const std::string& text);
/// Bytes, from "500M" or "20 GB"; units are powers of 1024.
std::optional<uint64_t> parse_size(const std::string& text);

/// 0.018 gives "+1.8%".
std::string format_change(double fraction);
/// 0.01 gives "1%", with two significant digits or more.
std::string format_percent(double fraction);
std::string format_duration(double seconds);
std::string format_size(uint64_t bytes);
/// Formats `value` with as many decimals as `scale` needs for four significant digits. For example,
/// format_like(1.23456, 50) gives "1.23".
std::string format_like(double value, double scale);

}  // namespace ablab
