#include "ggml/operation_check.hpp"

#include <fmt/format.h>

#include "bench/rerun_script.hpp"
#include "exec/named_pipe.hpp"
#include "exec/preload.hpp"
#include "ggml/operation_errors.hpp"

namespace ablab::ggml {
namespace {

/// If the arms cannot run at once, outputs go through a file instead of a pipe. This caps its size.
constexpr uint64_t k_max_stream_file_bytes = uint64_t{2} << 30U;

class PairedLaunches {
public:
  PairedLaunches(const InspectionRequest& request, const OperationCheck& check, bool is_piped)
      : m_request(request),
        m_check(check),
        m_is_piped(is_piped),
        m_baseline(request, check.cell, 0, 1),
        m_own(request, check.cell, check.arm, 1),
        m_shared(request.scratch) {
    m_baseline_script = instrument(m_baseline, "");
    m_own_script = instrument(m_own, "differences");
    if (!is_piped) {
      m_baseline_end = m_baseline.run();
      m_own_end = m_baseline_end.ok() ? m_own.run() : ProcessResult{};
      return;
    }
    std::tie(m_baseline_end, m_own_end) =
        run_piped(m_baseline.command(), m_own.command(), m_shared.path() / "stream");
    append_file(request.log, transcript(m_baseline.command(), m_baseline_end) +
                                 transcript(m_own.command(), m_own_end));
  }

  bool both_worked() const { return m_baseline_end.ok() && m_own_end.ok(); }

  std::optional<ArmInspection> result() const {
    if (!m_baseline_end.ok()) {
      return std::nullopt;
    }
    const auto [check, line_start] = judge_operations(
        try_read_file(m_shared.path() / "differences").value_or(""), m_check.cell.test);
    if (check.state == Output::differs) {
      return ArmInspection{
          .output = check, .reproduction = reproduction(line_start), .library = m_check.library};
    }
    if (!m_own_end.ok()) {
      return ArmInspection{.output = explain_failure()};
    }
    return ArmInspection{.output = check};
  }

private:
  /// Runs the arm again without the comparison, which may itself have caused the failure.
  OutputCheck explain_failure() const {
    UntimedLaunch plain(m_request, m_check.cell, m_check.arm, 1);
    m_check.adjust(plain.command());
    if (const std::string failure = plain.run().failure; !failure.empty()) {
      return {.state = Output::differs,
              .remark = fmt::format("it fails in {} ({})", m_check.cell.test, failure)};
    }
    return {.remark =
                fmt::format("it fails when its operations are compared ({})", m_own_end.failure)};
  }

  /// Sets the launch up for the comparison. Returns equivalent shell commands, which expect the
  /// shared files in $shared.
  std::string instrument(UntimedLaunch& launch, const std::string& differences) const {
    Command& command = launch.command();
    m_check.adjust(command);
    // The arms share the CPUs, and a thread that spins would keep the other arm from them.
    command.environment["OMP_WAIT_POLICY"] = "passive";
    command.environment.erase("OMP_PROC_BIND");
    if (!m_is_piped && differences.empty()) {
      command.environment["ABLAB_STREAM_BYTES"] = std::to_string(k_max_stream_file_bytes);
    }
    std::string& preloaded = command.environment["LD_PRELOAD"];
    const std::string others = replace_pattern(
        preloaded, fmt::format(R"(/proc/\d+/fd/\d+|{}/\S+)", k_sandbox_libraries), "");
    preloaded = others;
    std::string script = fmt::format(
        "set -- env LD_PRELOAD={}\" $shared/check.so\" ABLAB_STREAM=\"$shared/stream\"{} "
        "\"$@\"\n{}",
        shell_words({others}),
        differences.empty() ? "" : " ABLAB_DIFFERENCES=\"$shared/differences\"",
        launch.shell_commands());
    preload(command, m_check.library);
    command.allow_writing(m_shared.path());
    command.environment["ABLAB_STREAM"] = (m_shared.path() / "stream").string();
    if (!differences.empty()) {
      command.environment["ABLAB_DIFFERENCES"] = (m_shared.path() / differences).string();
    }
    return script;
  }

  std::string reproduction(const std::string& line_start) const {
    return rerun_script(
        "Compares each operation with the baseline's, as ablab did. Prints the figures of the one\n"
        "# that was wrong and exits with 1, unless it is the baseline's now.",
        fmt::format(R"(shared=$(mktemp -d)
trap 'rm -rf "$shared"' EXIT
cp "$(dirname "$0")/{}.so" "$shared/check.so"
{}(
set --
{}) >/dev/null 2>&1{}
(
{}) || echo 'The launch failed.' >&2
if grep {} "$shared/differences" >"$shared/line"; then
  tr '\t' '\n' <"$shared/line"
  exit 1
fi
)",
                    m_check.library, m_is_piped ? "mkfifo \"$shared/stream\"\n" : "",
                    m_baseline_script, m_is_piped ? " &" : "", m_own_script,
                    shell_words({"^" + line_start})));
  }

  const InspectionRequest& m_request;
  const OperationCheck& m_check;
  bool m_is_piped;
  UntimedLaunch m_baseline;
  UntimedLaunch m_own;
  ScratchFolder m_shared;
  std::string m_baseline_script;
  std::string m_own_script;
  ProcessResult m_baseline_end;
  ProcessResult m_own_end;
};

}  // namespace

std::optional<ArmInspection> check_operations(const InspectionRequest& request,
                                              const OperationCheck& check) {
  // If either launch fails, retry one after the other: together they may have run out of memory.
  if (check.fits_twice) {
    if (const PairedLaunches piped(request, check, true); piped.both_worked()) {
      return piped.result();
    }
  }
  return PairedLaunches(request, check, false).result();
}

}  // namespace ablab::ggml
