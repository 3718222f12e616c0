#include "exec/download.hpp"

#include <fmt/format.h>

#include "base/units.hpp"
#include "exec/process.hpp"

namespace ablab {
namespace {

/// These are among curl's exit codes.
constexpr int k_cannot_write = 23;
constexpr int k_cannot_resume = 33;
constexpr int k_no_local_file = 37;
constexpr int k_too_large = 63;

constexpr size_t k_max_broken_connections = 5;

Command curl(const std::string& url, const Strings& options) {
  if (!find_program("curl")) {
    throw NetworkError("ablab downloads releases with curl, which is not installed. Install it.");
  }
  Command command{.argv = split_words("curl --fail --silent --show-error --location --globoff "
                                      "--connect-timeout 30 --speed-time 60 --speed-limit 1"),
                  .timeout_s = k_no_timeout,
                  .inherits_environment = true};
  append(command.argv, options);
  append(command.argv, {"--url", url});
  return command;
}

[[noreturn]] void throw_unreachable(const std::string& url, const ProcessResult& finished) {
  throw NetworkError(fmt::format(
      "cannot download {}: {}. Check the network and the address. What has come so far is kept.",
      url, replace_pattern(trim(finished.err), R"(\Acurl: \(\d+\) )", "")));
}

uint64_t bytes_in(const fs::path& file) {
  return fs::exists(file) ? fs::file_size(file) : 0;
}

ProcessResult run_with_progress(const Command& command, const fs::path& file, Observer& observer) {
  const uint64_t start_bytes = bytes_in(file);
  double expected_bytes = 0;
  Child child(command, [&](Stream /*stream*/, std::string_view line) {
    const Strings length = search(std::string(line), R"((?i)\Acontent-length: *(\d{1,15}))");
    expected_bytes = length.empty() ? expected_bytes : std::stod(length[1]);
  });
  while (child.poll(now_s() + 0.2)) {
    if (const uint64_t bytes = bytes_in(file); bytes > start_bytes) {
      const double left = expected_bytes / static_cast<double>(bytes - start_bytes) - 1;
      observer.progress(
          fmt::format("downloading {}: {}", fs::path(command.argv.back()).filename().string(),
                      format_size(bytes)),
          left > 0 ? std::optional(left * (now_s() - child.start_s())) : std::nullopt);
    }
  }
  return child.finish();
}

}  // namespace

bool download(const std::string& url, const fs::path& file, uint64_t max_bytes,
              Observer& observer) {
  const Command command = curl(url, {"--continue-at", "-", "--dump-header", "-", "--output",
                                     file.string(), "--max-filesize", std::to_string(max_bytes)});
  for (size_t tries = 1;; ++tries) {
    const uint64_t before = bytes_in(file);
    const ProcessResult finished = run_with_progress(command, file, observer);
    const auto statuses = search_all(finished.out, R"(^HTTP/\S+ (\d+))");
    const std::string status = statuses.empty() ? "" : statuses.back()[1];
    if (before > 0 && (finished.exit_code == k_cannot_resume || status == "416")) {
      fs::remove(file);
    } else if (finished.ok()) {
      return true;
    } else if (status == "404" || status == "410" || finished.exit_code == k_no_local_file) {
      return false;
    } else if (finished.exit_code == k_too_large) {
      throw InputError(fmt::format("{} is larger than the cache. Raise ABLAB_CACHE_LIMIT.", url));
    } else if (bytes_in(file) <= before || tries >= k_max_broken_connections ||
               finished.exit_code == k_cannot_write) {
      expect_room(file.parent_path());
      throw_unreachable(url, finished);
    }
  }
}

std::string download_page(const std::string& url) {
  const ProcessResult finished = run(curl(url, {"--max-time", "120"}));
  const bool is_absent = finished.exit_code == k_no_local_file ||
                         !search(finished.err, R"(error: 4(0[34]|10)\b)").empty();
  if (!finished.ok() && !is_absent) {
    throw_unreachable(url, finished);
  }
  return finished.out;
}

}  // namespace ablab
