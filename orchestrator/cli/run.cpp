// The commands that run an experiment file: the user's, or the demo's.
#include "base/embedded.hpp"
#include "base/hash.hpp"
#include "cli/commands.hpp"
#include "jobs/audit.hpp"
#include "jobs/slurm.hpp"
#include "jobs/ssh.hpp"
#include "platform/lock.hpp"

namespace ablab::cli {

int run_command(const Arguments& arguments, Terminal& terminal) {
  Experiment experiment = load_experiment(arguments, terminal);
  settle_sandbox(experiment, arguments);
  Cache cache;
  const Workspace workspace{working_folder(arguments), cache, terminal};
  const Start start = arguments.resume ? Start::resume : Start::afresh;
  if (!arguments.constraints.empty() || !arguments.hosts.empty()) {
    return show_job_results(
        arguments.hosts.empty()
            ? run_on_cluster(experiment, arguments.constraints, workspace, start)
            : run_over_ssh(experiment, nullptr, arguments.hosts, workspace, start),
        arguments, terminal);
  }
  const auto superseded = arguments.supersedes.empty()
                              ? std::nullopt
                              : std::optional(find_result(arguments, arguments.supersedes));
  const Result result = run_experiment(experiment, workspace, start);
  if (superseded && result.analysis.status == Status::complete) {
    terminal.note("it supersedes " + correct_result(*superseded, "", result.run.id).run.id);
  }
  return show_results({&result, 1}, arguments, terminal);
}

int demo_command(const Arguments& arguments, Terminal& terminal) {
  auto files = embedded_files();
  std::erase_if(files, [](const auto& file) { return !has_text(file.first, "/"); });
  Strings contents;
  for (const auto& [path, content] : files) {
    append(contents, {path, std::string(content)});
  }
  const Cache cache;
  const fs::path folder = cache.root() / "demo" / hash_parts(contents).substr(0, 12);
  {
    const CacheLock lock(cache.root(), terminal);
    Cache::provide(folder, [&] {
      for (const auto& [path, content] : files) {
        // The demo's YAML names the x86 CPU feature F16C. On AArch64, use the equivalent feature.
        const bool is_for_arm = path.ends_with(".yaml") && kernel().architecture == "aarch64";
        write_file(folder / path,
                   is_for_arm ? replace_all(std::string(content), "F16C", "FP16_VECTOR_ARITHMETIC")
                              : content);
      }
      git::Repository::create_from(folder / "experiments/demo", "Add the demo");
    });
  }
  Arguments demo = arguments;
  demo.file = (folder / "experiments/demo/demo.yaml").string();
  return run_command(demo, terminal);
}

}  // namespace ablab::cli
