// Generates the man page and the completion scripts from the command-line parser.
#include <fmt/format.h>

#include <CLI/App.hpp>

#include "cli/commands.hpp"

namespace ablab::cli {
namespace {

constexpr const char* k_man_page = R"(.TH ABLAB 1 "" "ablab {}" "User Commands"
.SH NAME
ablab \- measure what one change does to speed, in twin builds
.SH SYNOPSIS
.B ablab
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
ablab builds a project with and without a change, checks that the builds differ in nothing
else, times them in pairs, and prints each change with its range and verdict.
Start with
.BR "ablab demo" .
.PP
Building a pull request runs its code. Other people's code runs in a sandbox, unless you add
.BR \-\-no\-sandbox .
.SH COMMANDS
{}.SH EXIT STATUS
.IP 0
Finished, whatever the verdicts
.IP 1
A step failed: fetch, patch, build, benchmark or Slurm job
.IP 2
Bad command line or experiment file
.IP 3
ablab refused the run, or the result is invalid
.IP 4
\-\-fail\-on matched, or audit found something
.IP 130
Interrupted; the samples are kept
.SH ENVIRONMENT
.IP XDG_CACHE_HOME
Holds the cache, ablab/. Default: \(ti/.cache
.IP ABLAB_CACHE_LIMIT
The cache's size limit. Default: 20G
.IP ABLAB_LOCK
The lock by which ablabs on one machine take turns. Default: /tmp/ablab.lock
.SH SEE ALSO
The manual is in share/doc/ablab, and the experiment file's JSON Schema in share/ablab.
)";

/// With no match, the shell offers file names.
constexpr const char* k_bash = R"(_ablab() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} offer=
  case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD-1]}} $word" in
{}  esac
  ((COMP_CWORD > 1)) || offer='{}'
  COMPREPLY=($(compgen -W "$offer" -- "$word"))
}}
complete -o default -F _ablab ablab
)";

constexpr const char* k_zsh = R"(#compdef ablab
if ((CURRENT == 2)); then
  compadd -- {1}
  return
fi
local offer=
case "$words[2] $words[CURRENT-1] $words[CURRENT]" in
{0}esac
compadd -- ${{=offer}} || _files
)";

std::vector<const CLI::App*> commands_of(const CLI::App& app) {
  return app.get_subcommands([](const CLI::App* command) { return !command->get_group().empty(); });
}

Strings choices_of(const CLI::Option& option) {
  const Strings set = search(option.get_type_name(), R"(\{(.*)\})");
  return set.empty() ? Strings{} : split(set[1], ',');
}

std::string roff(const std::string& text) {
  return "\\&" + replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
}

std::string man_entry(const CLI::App& command) {
  Strings usage{"ablab", command.get_name()};
  std::string entries;
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr()) {
      continue;
    }
    const Strings choices = choices_of(*option);
    const std::string type =
        option->get_expected_max() == 0 || option->get_positional() ? "" : option->get_type_name();
    const std::string words =
        trim(option->get_name() + " " +
             (choices.empty() ? type.substr(0, type.find(':')) : join(choices, "|")));
    entries += fmt::format(".TP\n.B {}\n{}\n", roff(words), roff(option->get_description()));
    if (option->get_required() || option->get_positional()) {
      usage.push_back(fmt::format(fmt::runtime(option->get_required() ? "{}" : "[{}]"),
                                  option->get_positional() ? option->get_name() : words));
    }
  }
  return fmt::format(".SS {}\n{}.\n{}", roff(join(usage, " ")), roff(command.get_description()),
                     entries);
}

/// The shell `case` branches for one subcommand. Each matches "COMMAND PREVIOUS_WORD CURRENT_WORD".
std::string completion_cases(const CLI::App& command) {
  std::string cases;
  const auto add = [&](const std::string& pattern, const Strings& words) {
    cases +=
        fmt::format("    '{} '{}) offer='{}' ;;\n", command.get_name(), pattern, join(words, " "));
  };
  Strings flags;
  for (const CLI::Option* option : command.get_options()) {
    if (!choices_of(*option).empty()) {
      add(fmt::format("'{} '*", option->get_positional() ? command.get_name() : option->get_name()),
          choices_of(*option));
    }
    append(flags, option->get_positional() ? Strings{} : Strings{option->get_name()});
  }
  add("*' -'*", flags);
  return cases;
}

}  // namespace

std::string man_page(const CLI::App& app) {
  const Strings entries = transformed(commands_of(app), [](auto* one) { return man_entry(*one); });
  return fmt::format(fmt::runtime(k_man_page), ABLAB_VERSION, join(entries, ""));
}

std::string completion_script(const CLI::App& app, const std::string& shell) {
  Strings names{"--help", "--version"};
  std::string cases;
  for (const CLI::App* command : commands_of(app)) {
    names.push_back(command->get_name());
    cases += completion_cases(*command);
  }
  return fmt::format(fmt::runtime(shell == "zsh" ? k_zsh : k_bash), cases, join(names, " "));
}

}  // namespace ablab::cli
