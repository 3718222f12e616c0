#include "base/units.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "base/text.hpp"

namespace ablab {

std::optional<double> parse_number(const std::string& text) {
  const std::string digits = trim(text);
  const char* end = digits.data() + digits.size();
  double value = 0;
  const auto [stop, error] =
      std::from_chars(digits.data() + (digits.starts_with('+') ? 1 : 0), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value)) {
    return std::nullopt;
  }
  return value;
}

std::optional<double> parse_percent(const std::string& text) {
  const Strings parts = search(text, R"(\A(.*)%\s*\z)");
  const auto number = parts.empty() ? std::nullopt : parse_number(parts[1]);
  return number ? std::optional(*number / 100) : std::nullopt;
}

std::optional<double> parse_duration(const std::string& text) {
  if (const auto bare = parse_number(text)) {
    return bare;
  }
  double seconds = 0;
  std::string rest = lower(trim(text));
  do {
    const Strings part = search(
        rest, R"(\A([0-9.]+)\s*(ms|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)\s*)");
    const auto number = part.empty() ? std::nullopt : parse_number(part[1]);
    if (!number) {
      return std::nullopt;
    }
    if (part[2] == "ms") {
      seconds += *number / 1000;
    } else {
      seconds += *number * std::pow(60, std::string_view("smh").find(part[2][0]));
    }
    rest.erase(0, part[0].size());
  } while (!rest.empty());
  return seconds;
}

std::optional<uint64_t> parse_size(const std::string& text) {
  const Strings parts = search(lower(trim(text)), R"(\A([0-9.]{1,6})\s*([kmgt])(?:i?b)?\z)");
  const auto number = parts.empty() ? std::nullopt : parse_number(parts[1]);
  if (!number) {
    return std::nullopt;
  }
  return static_cast<uint64_t>(*number * std::pow(1024, std::string_view(" kmgt").find(parts[2])));
}

/// A change above this can only be a rise from zero, so it is shown as infinite.
constexpr double k_boundless = 1e15;

std::string format_change(double fraction) {
  if (fraction > k_boundless) {
    return "+∞%";
  }
  const std::string text = fmt::format("{:+.1f}%", 100 * fraction);
  return text == "-0.0%" ? "+0.0%" : text;
}

std::string format_percent(double fraction) {
  if (fraction > k_boundless) {
    return "∞%";
  }
  const double percent = 100 * fraction;
  return std::abs(percent) >= 10 ? fmt::format("{:.0f}%", percent)
                                 : fmt::format("{:.2g}%", percent);
}

std::string format_duration(double seconds) {
  if (seconds < 10) {
    return fmt::format("{:.1f} s", seconds);
  }
  if (seconds < 120) {
    return fmt::format("{:.0f} s", seconds);
  }
  if (seconds < 7200) {
    return fmt::format("{:.0f} min", seconds / 60);
  }
  return fmt::format("{:.0f} h", seconds / 3600);
}

std::string format_size(uint64_t bytes) {
  const double mebibytes = static_cast<double>(bytes) / k_mebibyte;
  return mebibytes < 1024 ? fmt::format("{:.1f} MiB", mebibytes)
                          : fmt::format("{:.1f} GiB", mebibytes / 1024);
}

std::string format_like(double value, double scale) {
  const int magnitude = scale > 0 ? static_cast<int>(std::floor(std::log10(scale))) : 0;
  return fmt::format("{:.{}f}", value, std::clamp(3 - magnitude, 0, 12));
}

}  // namespace ablab
