#include "llama/perplexity.hpp"

#include <fmt/format.h>

#include <cmath>

#include "exec/preload.hpp"
#include "llama/flags.hpp"
#include "llama/synthetic.hpp"

namespace ablab::llama {
namespace {

/// A chunk has 512 tokens. The baseline's probabilities take up to 130 MB of disk per chunk.
constexpr int k_max_chunks = 32;
/// This much text is more than k_max_chunks chunks in any language.
constexpr size_t k_read_text_bytes = size_t{1} << 20U;
/// Multiplies a standard error to give a 95% interval. This assumes that tokens are independent.
constexpr double k_standard_errors = 1.96;

/// Translates the llama-bench flags that decide which kernels run into llama-perplexity's spelling.
Strings translate_flags(const Strings& bench_flags, const std::string& bench_help,
                        const std::string& help) {
  // The two programs have different defaults for flash attention, so pass llama-bench's explicitly.
  const Strings usual = search(bench_help, R"(--flash-attn.*\(default: (\w+)\))");
  const Strings flags =
      merge_arguments(usual.empty() ? Strings{} : Strings{"-fa", usual[1]}, bench_flags);
  Strings translated;
  for (size_t index = 0; index + 1 < flags.size(); ++index) {
    const std::string flag = short_flag(flags[index]);
    const std::string& value = flags[index + 1];
    if (flag == "-nkvo" || (flag == "-fa" && !has_text(help, "--flash-attn [on"))) {
      append(translated, value == "1" ? Strings{flag} : Strings{});
    } else if (contains(split_words("-fa -ctk -ctv -ub -ngl -ncmoe -sm -mg --main-gpu"), flag)) {
      append(translated, {flag, value});
    } else if (contains(split_words("-dev --device -ts --tensor-split"), flag)) {
      append(translated, {flag, replace_all(value, "/", ",")});
    } else if (flag == "-ot" || flag == "--override-tensor") {
      append(translated, {flag, replace_all(value, ";", ",")});
    }
  }
  return translated;
}

class PerplexityRun {
public:
  PerplexityRun(const Programs& programs, const Cell& cell, size_t arm, const fs::path& shared,
                const fs::path& log)
      : m_log(log),
        m_step(fmt::format("measuring the perplexity of '{}'",
                           programs.setup().variants[arm].arm.name)) {
    const BenchmarkSetup& setup = programs.setup();
    const ProbedArm& probed = programs.arms()[arm];
    setup.observer.progress(m_step, std::nullopt);
    const ggml::StagedProgram program = probed.program.sibling("llama-perplexity", cell.tier);
    const ScratchFolder folder(setup.scratch);
    m_command = program.set_up(
        folder.path(),
        {"-m", programs.model_file(cell).string(), "-t", std::to_string(cell.threads), "-f",
         (shared / "text").string(), "--chunks", std::to_string(k_max_chunks),
         "--kl-divergence-base", (shared / "probabilities").string()});
    append(m_command.argv, arm > 0 ? Strings{"--kl-divergence"} : Strings{});
    append(m_command.argv, translate_flags(programs.cell_arguments(cell, probed), probed.help,
                                           probed.program.launch(program, {"--help"}).out));
    preload(m_command, "log_flush");
    m_command.allow_writing(shared);
    m_command.cpus = setup.cpus.all();
    m_command.timeout_s = k_max_chunks * setup.experiment.measure.timeout_s;
    m_finished = run(m_command);
    append_file(log, transcript(m_command, m_finished));
    const Strings too_short =
        search(m_finished.err, R"((?s)at least (\d+) tokens.* only (\d+) tokens)");
    if (!too_short.empty()) {
      throw InputError(fmt::format("{} has {} tokens, and perplexity needs {}. Give a longer text.",
                                   setup.experiment.bench.perplexity, too_short[2], too_short[1]));
    }
    if (!m_finished.ok()) {
      throw child_error(m_step, m_finished.failure, m_command, m_finished, m_log);
    }
    program.verify(folder.path(), m_finished.err);
  }

  /// Returns the figure that follows the label in the output, with its 95% interval.
  Measured figure(const std::string& label, double scale = 1) const {
    const Strings found =
        search(m_finished.out + m_finished.err,
               literal_pattern(label) + R"( *[:=] *(-?[\d.]+) (?:±|\+/-) +([\d.]+))");
    if (found.empty()) {
      throw child_error(m_step, fmt::format("it gave no number for '{}'", label), m_command,
                        m_finished, m_log);
    }
    return {scale * std::stod(found[1]), scale * k_standard_errors * std::stod(found[2])};
  }

private:
  fs::path m_log;
  std::string m_step;
  Command m_command;
  ProcessResult m_finished;
};

}  // namespace

std::vector<Quality> compare_perplexity(const Programs& programs, const Cell& cell,
                                        const fs::path& log) {
  if (is_synthetic(cell.model) || cell.is_all_controls()) {
    return {};
  }
  const ScratchFolder shared(programs.setup().scratch);
  const std::string text =
      try_read_file(programs.setup().experiment.bench.perplexity, k_read_text_bytes).value_or("");
  write_file(shared.path() / "text", replace_all(without_byte_order_mark(text), "\r\n", "\n"));
  const Measured baseline =
      PerplexityRun(programs, cell, 0, shared.path(), log).figure("Final estimate: PPL");
  std::vector<Quality> arms;
  for (size_t arm = 1; arm < cell.identities.size(); ++arm) {
    if (cell.identities[arm] == cell.identities[0]) {
      continue;
    }
    const PerplexityRun own(programs, cell, arm, shared.path(), log);
    const Measured perplexity = own.figure("Mean PPL(Q)");
    // llama-perplexity's own ratio is biased, as it clips the baseline's probabilities at e^-16. So
    // compute the ratio here, and read only the width of its interval from the output.
    const Measured log_ratio{std::log(perplexity.value / baseline.value),
                             own.figure("Mean ln(PPL(Q)/PPL(base))").half_width};
    arms.push_back({0, arm, baseline, perplexity, log_ratio, own.figure("Mean    KLD"),
                    own.figure("Same top p", 0.01)});
  }
  return arms;
}

}  // namespace ablab::llama
