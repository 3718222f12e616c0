#include <fmt/format.h>

#include <span>

#include "base/error.hpp"
#include "build/compiler_cache.hpp"
#include "cli/commands.hpp"
#include "git/working_copy.hpp"
#include "platform/system.hpp"
#include "report/content.hpp"
#include "report/report.hpp"
#include "store/secrets.hpp"

namespace ablab::cli {
namespace {

/// The current folder, if that is in no checkout or another tree is named.
fs::path checkout_folder(const Arguments& arguments) {
  const auto checkout = git::find_checkout(fs::current_path());
  return checkout && arguments.url.empty() ? checkout->work_folder() : fs::current_path();
}

}  // namespace

std::vector<ResultFolder> list_results(const Arguments& arguments) {
  std::vector<ResultFolder> results = ResultFolder::list(working_folder(arguments) / "results");
  if (arguments.workdir.empty() && state_folder() != working_folder(arguments)) {
    append(results, ResultFolder::list(state_folder() / "results"));
  }
  std::ranges::stable_sort(results, {}, &ResultFolder::id);
  return results;
}

ResultFolder find_result(const Arguments& arguments, const std::string& name) {
  const std::vector<ResultFolder> results = list_results(arguments);
  if (name == "last" && !results.empty() && !fs::exists(name)) {
    return *std::ranges::max_element(results, {}, [](const ResultFolder& folder) {
      return std::pair(folder.last_shown(), folder.id());
    });
  }
  const auto match = std::ranges::find_if(
      results, [&](const ResultFolder& folder) { return folder.id().starts_with(name); });
  return ResultFolder::find(
      match == results.end() ? working_folder(arguments) / "results" : match->path().parent_path(),
      name);
}

Experiment load_experiment(const Arguments& arguments, Terminal& terminal, Arms arms) {
  const fs::path file = arguments.file;
  const auto text = try_read_file(file, k_max_document_bytes);
  if (!text) {
    throw InputError(fmt::format(
        "cannot read the experiment file {}. Check the path, or make one with 'ablab init'.",
        file.string()));
  }
  Experiment experiment = parse_experiment(
      *text, file, fs::canonical(fs::absolute(file).parent_path()), arguments, terminal, arms);
  experiment.own_paths.push_back(experiment.folder / file.filename());
  return experiment;
}

Experiment parse_experiment(const std::string& yaml, const fs::path& origin, const fs::path& folder,
                            const Arguments& arguments, Terminal& terminal, Arms arms) {
  Experiment experiment = experiment_format().parse(
      {yaml, origin, {folder, folders_here().home}, arguments.overrides, arms});
  const Strings secrets = secrets_of(experiment);
  terminal.hide(secrets);
  // The name goes into the result's id.
  experiment.name = without_secrets(experiment.name, secrets);
  experiment.allow_unpublished = arguments.allow_unpublished;
  experiment.own_paths = own_folders(arguments);
  return experiment;
}

Node map_with(const Options& entries) {
  Node map;
  for (const auto& [name, value] : entries) {
    if (!value.empty()) {
      map.add(name, Node::of_quoted(value));
    }
  }
  return map;
}

Node list_with(const Strings& words) {
  std::vector<Node> items;
  std::ranges::transform(words, std::back_inserter(items), Node::of_quoted);
  return Node::of_list(items);
}

Strings benchmark_command(const Arguments& arguments) {
  Strings words = arguments.command;
  if (words.empty()) {
    return words;
  }
  // The user's own copy would be the same program on both sides.
  const fs::path top = checkout_folder(arguments);
  const auto is_own_build = [&](const fs::path& file) {
    // An interpreter in a virtual environment is only a link to one outside.
    return fs::exists(top / ".git") && find_program(file.string()) &&
           is_inside(fs::weakly_canonical(file), top) && is_compiled(file);
  };
  for (std::string& word : std::span(words).subspan(1)) {
    if (word.starts_with('/') && is_own_build(word)) {
      word = "./" + fs::path(word).lexically_relative(fs::current_path()).string();
    }
  }
  if (const auto found = find_program(words[0]); found && is_own_build(*found)) {
    words[0] = fs::absolute(*found).string();
  }
  if (search(words[0], R"(\A(?![{~]).*/)").empty()) {
    return words;
  }
  const fs::path program = fs::absolute(words[0]).lexically_normal();
  const Strings of_cargo = search(words[0], R"(/(([^/]+-linux-[^/]+/)?release/.+))");
  if (fs::path(words[0]).is_relative() || is_own_build(program)) {
    words[0] = "{build}/" + program.lexically_relative(top).string();
  } else if (!of_cargo.empty() && (fs::exists(top / "Cargo.toml") || fs::exists("Cargo.toml"))) {
    words[0] = "{build}/target/" + of_cargo[1];
  }
  return words;
}

Options options_of_own_build(const Arguments& arguments) {
  const auto checkout = git::find_checkout(fs::current_path());
  if (!checkout || arguments.command.empty() || !arguments.url.empty()) {
    return {};
  }
  fs::path folder = fs::absolute(arguments.command[0]).lexically_normal().parent_path();
  while (folder.has_relative_path() && !fs::exists(folder / "CMakeCache.txt")) {
    folder = folder.parent_path();
  }
  const std::string cache = try_read_file(folder / "CMakeCache.txt").value_or("");
  // A cached default is no choice, and would hide a change to that default.
  const std::string declared =
      checkout->read(split_words(R"(grep -hiE ^\s*option\s*\( -- *CMakeLists.txt *.cmake)"));
  const auto is_on = [](const std::string& text) {
    return !search(text, R"((?i)\A(on|true|yes|1)\z)").empty();
  };
  Options options;
  for (const Strings& option :
       search_all(declared, R"((?i)\(\s*(\w+)\s+(?:"[^"\n]*"|\w+)\s*(\w*)\s*\))")) {
    const Strings cached = search(cache, fmt::format(R"(^{}:BOOL=(\w+))", option[1]));
    if (!cached.empty() && is_on(cached[1]) != is_on(option[2])) {
      options[option[1]] = cached[1];
    }
  }
  return options;
}

std::string benchmark_directory(const Arguments& arguments) {
  const fs::path folder = fs::current_path().lexically_relative(checkout_folder(arguments));
  return folder == "." ? "" : "{source}/" + folder.string();
}

Folders folders_here() {
  return {fs::current_path(), environment_value("HOME").value_or("/")};
}

std::vector<fs::path> own_folders(const Arguments& arguments) {
  return {working_folder(arguments) / "results", working_folder(arguments) / "worktrees"};
}

fs::path state_folder() {
  const fs::path home =
      environment_value("XDG_STATE_HOME").value_or((folders_here().home / ".local/state").string());
  return fs::weakly_canonical(fs::absolute(home / "ablab"));
}

fs::path working_folder(const Arguments& arguments) {
  const fs::path folder =
      fs::weakly_canonical(fs::absolute(arguments.workdir.empty() ? "." : arguments.workdir));
  if (fs::exists(folder) && !fs::is_directory(folder)) {
    throw InputError(fmt::format("--workdir {} is not a folder. Name another.", folder.string()));
  }
  return folder.has_filename() ? folder : folder.parent_path();
}

std::string shown_path(const fs::path& path) {
  const fs::path here = fs::current_path();
  return (is_inside(path, here) ? path.lexically_relative(here) : path).string();
}

std::string render(Results results, const Arguments& arguments, Listed listed) {
  const std::string& format = arguments.format;
  if (format == "json") {
    Strings objects;
    for (const Result& result : results) {
      objects.push_back(render_json(result.run, result.analysis, shown_path(result.folder)));
    }
    return objects.size() > 1 || listed == Listed::always
               ? fmt::format("[\n{}]\n", join(objects, ",\n"))
               : objects.at(0);
  }
  if (format == "text") {
    return render_text(results,
                       {terminal_width(fileno(stdout)).value_or(SIZE_MAX), arguments.verbose});
  }
  if (format == "markdown") {
    return render_markdown(results);
  }
  return format == "html" ? render_html(results) : render_csv(results);
}

int show_result(const Result& result, const Arguments& arguments, Terminal& terminal) {
  if (has_pairs(result.analysis) || !result.failure) {
    terminal.print(render({&result, 1}, arguments));
    ResultFolder(result.folder).mark_shown();
  }
  return close_result(result, arguments, terminal);
}

int close_result(const Result& result, const Arguments& arguments, Terminal& terminal) {
  terminal.note("saved in " + shown_path(result.folder));
  if (result.failure) {
    std::rethrow_exception(result.failure);
  }
  return exit_code_for(result, arguments, terminal);
}

int exit_code_for(const Result& result, const Arguments& arguments, Terminal& terminal) {
  if (result.analysis.status == Status::invalid) {
    terminal.error(fmt::format("{} is invalid; its warnings say why.", result.run.id));
    return k_refused;
  }
  for (const Warning& warning : result.analysis.warnings) {
    if (contains(arguments.fail_on, warning.code)) {
      terminal.error(fmt::format("--fail-on: {}: {}", warning.code, warning.message));
      return k_gate_matched;
    }
  }
  if (result.run.bisection && result.run.bisection->status == BisectStatus::none) {
    return k_finished;
  }
  for (const Row& row : result.analysis.rows) {
    if (row.is(Standing::aside) && row.outcome != Outcome::refuted) {
      continue;
    }
    for (const std::string& word :
         {name_of(row.verdict()), row.outcome ? name_of(*row.outcome) : std::string()}) {
      if (!result.run.metrics[row.metric].side && contains(arguments.fail_on, word)) {
        terminal.error(
            fmt::format("--fail-on: {} is {}.", printable(row_name(result.run, row)), word));
        return k_gate_matched;
      }
    }
  }
  return k_finished;
}

int exit_code_for(Results results, const Arguments& arguments, Terminal& terminal) {
  int code = k_finished;
  for (const Result& result : results) {
    const int own = exit_code_for(result, arguments, terminal);
    code = code == k_refused || own == k_finished ? code : own;
  }
  return code;
}

}  // namespace ablab::cli
