#include <CLI/CLI.hpp>

#include <fmt/format.h>
#include "base/error.hpp"
#include "cli/commands.hpp"
#include "exec/file_use.hpp"
#include "platform/signals.hpp"
#include "record/names.hpp"

namespace ablab::cli {
namespace {

using Handler = std::function<int(const Arguments&, Terminal&)>;

/// Adds an option that takes one value per occurrence. `usage` may name the value: "--base REF".
template <typename Value>
CLI::Option* add_option(CLI::App& command, const std::string& usage, Value& value,
                        const std::string& help) {
  const size_t space = usage.find(' ');
  CLI::Option* option =
      command.add_option(usage.substr(0, space), value, help)->allow_extra_args(false);
  return space == std::string::npos ? option : option->type_name(usage.substr(space + 1));
}

class CommandLine {
public:
  CommandLine() {
    m_app.set_version_flag("--version", "ablab " ABLAB_VERSION);
    m_app.require_subcommand(0, 1);
    add_workdir(m_app);
    add_measuring_commands();
    add_init();
    add_other_commands();
    add_audit_commands();
  }

  int execute(int count, char** argv, Terminal& terminal) {
    // Split off the words after "--" here, or CLI11 would parse them as positional arguments.
    m_arguments.words.assign(argv, argv + count);
    const Strings& words = m_arguments.words;
    if (const auto dashes = std::ranges::find(words, "--");
        dashes != words.end() && std::any_of(words.begin(), dashes, [](const std::string& word) {
          return word == "review" || word == "init" || word == "bisect";
        })) {
      m_arguments.command.assign(dashes + 1, words.end());
      count = static_cast<int>(dashes - words.begin());
    }
    try {
      m_app.parse(count, argv);
    } catch (const CLI::Success& success) {
      return m_app.exit(success);
    } catch (const CLI::ParseError& error) {
      const bool unknown = m_app.get_subcommands().empty() && count > 1 && argv[1][0] != '-';
      throw InputError(unknown ? "there is no command '" + std::string(argv[1]) + "'. " +
                                     suggest(argv[1], m_names)
                               : error.what() + std::string(". Add --help to see the options."));
    }
    if (m_handler == nullptr) {
      throw InputError("name a command.\n" + m_app.help());
    }
    return m_handler(m_arguments, terminal);
  }

private:
  void add_workdir(CLI::App& command) {
    add_option(command, "--workdir DIR", m_arguments.workdir, "Where worktrees/ and results/ are");
  }

  CLI::App& add(const std::string& name, const std::string& purpose, const Handler& handler) {
    CLI::App& command = *m_app.add_subcommand(name, purpose);
    command.callback([this, handler] { m_handler = handler; });
    add_workdir(command);
    if (purpose.empty()) {
      command.group("");
    } else {
      m_names.push_back(name);
    }
    return command;
  }

  void add_format(CLI::App& command, const Strings& formats) {
    command.add_option("--format", m_arguments.format, "What goes to stdout")
        ->check(CLI::IsMember(formats));
  }

  void add_report_options(CLI::App& command) {
    add_format(command, {"text", "markdown", "json", "csv", "html", "compare"});
    command.add_flag("--verbose", m_arguments.verbose,
                     "Add the method and the details to a text report");
    Strings conditions{"worse", "undecided", "refuted"};
    append(conditions, warning_codes());
    add_option(command, "--fail-on", m_arguments.fail_on,
               "Exit with 4 for a row that is worse, undecided or refuted, or for a warning "
               "with this code")
        ->delimiter(',')
        ->check(CLI::IsMember(conditions).description("{worse,undecided,refuted}"));
  }

  void add_overrides(CLI::App& command) {
    add_option(command, "--set KEY=VALUE", m_arguments.overrides,
               "Override a key, as in measure.budget=5m");
  }

  void add_measuring_commands() {
    CLI::App& review = add_review();
    CLI::App& compare = add_compare();
    CLI::App& demo = add("demo", "Run the bundled offline experiment", demo_command);
    CLI::App& run = add("run", "Build the sides of an experiment and measure them", run_command);
    add_option(run, "--supersedes RESULT", m_arguments.supersedes,
               "Mark this earlier result as replaced by the new one");
    add_option(run, "--slurm CONSTRAINT", m_arguments.constraints,
               "Submit one exclusive job for each of these machine classes")
        ->delimiter(',')
        ->excludes("--supersedes");
    for (CLI::App* command : {&review, &run}) {
      add_option(*command, "--ssh HOST", m_arguments.hosts,
                 "Run on each of these hosts, at the same time")
          ->delimiter(',');
    }
    run.get_option("--ssh")->excludes("--slurm", "--supersedes");
    review.get_option("--ssh")->excludes("--dry-run");
    CLI::App& bisect = add_bisect();
    for (CLI::App* command : {&review, &bisect}) {
      command->add_option("--url", m_arguments.url,
                          "The repository (this checkout, or llama.cpp's)");
      add_option(*command, "--releases [PATTERN]", m_arguments.releases,
                 "Build nothing: take a target of upstream's, or a URL or path with {tag}")
          ->expected(0, 1)
          ->default_str("auto");
      add_option(*command, "--request FILE", m_arguments.requests,
                 "Send this JSON to llama-server, in the place of the usual requests");
      command->footer(
          "To measure your own command, end with it: -- llama-server -m my.gguf, or -- "
          "./my-benchmark");
    }
    for (CLI::App* command : {&review, &compare, &demo, &run, &bisect}) {
      add_overrides(*command);
      add_report_options(*command);
      command->add_flag("--resume", m_arguments.resume, "Go on from this experiment's last run");
    }
    CLI::App& plan = add("plan", "Check an experiment and list its cases", plan_command);
    add_overrides(plan);
    add_format(plan, {"text", "json"});
    for (CLI::App* command : {&review, &run, &plan, &bisect}) {
      if (command != &review) {
        command->add_option("FILE", m_arguments.file, "The experiment file")
            ->required(command != &bisect);
      }
      command->add_flag("--allow-unpublished", m_arguments.allow_unpublished,
                        "Build local commits and uncommitted files, and say so in every report");
      command->add_flag_callback(
          "--sandbox", [this] { m_arguments.sandbox = true; },
          "Keep the code from your files and the network; review does so for a pull request");
      command
          ->add_flag_callback(
              "--no-sandbox", [this] { m_arguments.sandbox = false; },
              "Run the code with your own rights")
          ->excludes("--sandbox");
    }
  }

  CLI::App& add_review() {
    CLI::App& review =
        add("review", "Judge a change, or this checkout's edits, with no file", review_command);
    review.add_option("CHANGE", m_arguments.apply,
                      "pr/N, a commit, A..B, a branch or a patch file");
    add_option(review, "--base REF", m_arguments.base, "What to compare with");
    add_option(review, "--model", m_arguments.models, "Use only this GGUF path or synthetic model");
    add_option(review, "--perplexity TEXT", m_arguments.perplexity,
               "Also compare how well the model predicts this text file");
    review.add_flag("--dry-run", m_arguments.dry_run,
                    "Build, and print the experiment in place of measuring");
    return review;
  }

  CLI::App& add_compare() {
    CLI::App& compare =
        add("compare", "Time commands against the first, with no file", compare_command);
    compare.add_option("COMMAND", m_arguments.command, "Each in quotes")->required();
    compare.add_flag("-S{sh},--shell{sh}", m_arguments.shell,
                     "Give the commands to sh, or as --shell zsh to another");
    for (const auto& [names, values, help] :
         {std::tuple("-p,--prepare", &m_arguments.prepare,
                     "Run before each launch; give one, or one for each command"),
          std::tuple("--conclude", &m_arguments.conclude, "The same, after each launch"),
          std::tuple("-n,--command-name", &m_arguments.names, "A name for each command in turn")}) {
      add_option(compare, names, *values, help);
    }
    compare.add_option("-s,--setup", m_arguments.setup, "Run before the first launch");
    compare.add_option("-c,--cleanup", m_arguments.cleanup, "Run after the last launch");
    add_option(compare, "--input FILE", m_arguments.input, "What the commands read on stdin");
    compare.add_flag("-i,--ignore-failure", m_arguments.ignores_failure, "Accept any exit code");
    add_option(compare, "-L,--parameter-list NAME A,B", m_arguments.parameter_lists,
               "Fill in {NAME} with each value");
    add_option(compare, "-P,--parameter-scan NAME MIN MAX", m_arguments.parameter_scan,
               "The same for a range of numbers")
        ->type_size(3)
        ->expected(1);
    compare
        .add_option("-D,--parameter-step-size", m_arguments.parameter_step,
                    "The step of that range")
        ->check(CLI::PositiveNumber);
    return compare;
  }

  CLI::App& add_bisect() {
    CLI::App& bisect = add("bisect", "Find the commit that changed the speed", bisect_command);
    add_option(bisect, "--good REF", m_arguments.good, "A commit before the change")->required();
    add_option(bisect, "--bad REF", m_arguments.bad, "A commit after it")->required();
    bisect
        .add_option("--paths", m_arguments.paths,
                    "Suspect the commits that touch these files or folders")
        ->type_name("PATH")
        ->delimiter(',');
    bisect.add_flag("--timeout-is-slow", m_arguments.timeout_is_slow,
                    "A commit that exceeds measure.timeout is slow, and not skipped");
    return bisect;
  }

  void add_init() {
    CLI::App& init = add("init", "Write a new experiment file", init_command);
    init.add_option("FILE", m_arguments.file, "The file to write (experiment.yaml)");
    init.add_option("--apply", m_arguments.apply, "A patch file, a commit, A..B or pr/N to add");
    init.add_option("--revert", m_arguments.revert, "The same, to take out");
    init.add_option(
        "--url", m_arguments.url,
        "The upstream's URL or path (a pasted pull request's, this checkout, or llama.cpp's)");
    init.add_option("--ref", m_arguments.ref, "The tag, branch or commit to start from");
    init.add_option("--model", m_arguments.model, "A GGUF path, or synthetic/135m-q4_0");
    init.footer("For another project, end with its benchmark: -- ./my-benchmark ARGUMENT...");
  }

  void add_other_commands() {
    CLI::App& report = add("report", "Render stored results again", report_command);
    report.add_option("RESULT", m_arguments.results, "A result's folder or id, or last")
        ->required();
    add_report_options(report);

    add_format(add("list", "List the stored results", list_command), {"text", "json"});

    CLI::App& clean = add("clean", "Free the worktrees and the cache", clean_command);
    clean.add_option("PART", m_arguments.parts, "Only these, such as builds or models");
    clean
        .add_flag("--all", m_arguments.cleans_all,
                  "Remove the results too; it lists everything and asks first")
        ->excludes("PART");
    clean.add_flag("--yes", m_arguments.is_confirmed, "Do not ask");
    clean.add_flag("--dry-run", m_arguments.dry_run, "Show the sizes and remove nothing");

    CLI::App& doctor = add("doctor", "Check the tools and measure the noise", doctor_command);
    doctor.add_option("--seconds", m_arguments.seconds, "How long to measure")
        ->check(CLI::Range(1.0, 3600.0))
        ->capture_default_str();
    add_format(doctor, {"text", "json"});
    add("workload", "", workload_command);
    CLI::App& job = add("job", "", job_command);
    job.add_option("FILE", m_arguments.file)->required();
    job.add_option("--name", m_arguments.job)->required();
    job.add_option("--constraint", m_arguments.constraints)->required();
    add("host", "", host_command);
    add("completion", "Print the completion script for a shell",
        [this](const Arguments& arguments, Terminal& terminal) {
          terminal.print(completion_script(m_app, arguments.shell));
          return k_finished;
        })
        .add_option("SHELL", m_arguments.shell, "The shell")
        ->required()
        ->check(CLI::IsMember(Strings{"bash", "zsh"}));
    add("schema", "", [](const Arguments& /*arguments*/, Terminal& terminal) {
      terminal.print(experiment_format().json_schema());
      return k_finished;
    });
    add("man", "", [this](const Arguments& /*arguments*/, Terminal& terminal) {
      terminal.print(man_page(m_app));
      return k_finished;
    });
  }

  void add_audit_commands() {
    CLI::App& audit =
        add("audit", "Find results and documents that can no longer be trusted", audit_command);
    audit.add_option("--lacks", m_arguments.lacks, "List the results built without this fix")
        ->type_name("REF");
    audit.add_option("--contains", m_arguments.contains, "List the results built with this commit")
        ->type_name("REF");
    add_option(audit, "--docs DIR", m_arguments.documents,
               "Check the figures in this folder's files");
    audit.add_option("--name", m_arguments.names, "Another word by which they name the upstream")
        ->type_name("WORD");
    add_format(audit, {"text", "json"});

    CLI::App& retract = add("retract", "Mark a result as wrong or replaced", retract_command);
    add_option(retract, "RESULT", m_arguments.results, "A result's folder or id")
        ->required()
        ->expected(1);
    retract.add_option("--reason", m_arguments.reason, "What is wrong with it");
    add_option(retract, "--superseded-by RESULT", m_arguments.superseded_by,
               "The rerun that replaces it");
  }

  CLI::App m_app{"Measures what one change does to speed.", "ablab"};
  Arguments m_arguments;
  Strings m_names;
  Handler m_handler;
};

int report_failure(Terminal& terminal, const std::exception& error, int code) {
  // Ctrl-C can make the current step fail with another error, so report the interrupt instead.
  terminal.error(was_interrupted() ? "interrupted" : error.what());
  if (is_disk_full(error)) {
    terminal.note(
        "Free some space, as 'ablab clean' does, and add --resume. Stored samples are kept.");
  }
  return was_interrupted() ? k_interrupted : code;
}

}  // namespace
}  // namespace ablab::cli

int main(int count, char** argv) {
  using namespace ablab;
  if (count > 3 && argv[1] == k_tracer_argument) {
    return run_tracer(argv + 2);
  }
  cli::Terminal terminal;
  try {
    catch_signals();
    start_watchdog();
    return cli::CommandLine().execute(count, argv, terminal);
  } catch (const InputError& error) {
    return cli::report_failure(terminal, error, cli::k_bad_input);
  } catch (const Refusal& error) {
    return cli::report_failure(terminal, error, cli::k_refused);
  } catch (const fs::filesystem_error& error) {
    const OperationError plain(
        fmt::format(
            "cannot use {}: {}. Check its permissions, or name another place with --workdir "
            "or XDG_CACHE_HOME.",
            error.path1().string(), error.code().message()),
        cause_in(error.what()));
    return cli::report_failure(terminal, plain, cli::k_operation_failed);
  } catch (const std::exception& error) {
    return cli::report_failure(terminal, error, cli::k_operation_failed);
  }
}
