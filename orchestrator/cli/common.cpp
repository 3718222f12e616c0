#include <fmt/format.h>

#include "base/error.hpp"
#include "base/units.hpp"
#include "cli/commands.hpp"
#include "platform/system.hpp"
#include "report/content.hpp"
#include "report/report.hpp"
#include "store/secrets.hpp"

namespace ablab::cli {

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
                            const Arguments& arguments, Terminal& terminal, Arms arms,
                            const Node& defaults) {
  Experiment experiment = experiment_format().parse(
      {yaml, origin, {folder, folders_here().home}, arguments.overrides, arms, defaults});
  const Strings secrets = secrets_of(experiment);
  terminal.hide(secrets);
  // Mask secrets in the name too, because the name becomes part of the result's id.
  experiment.name = without_secrets(experiment.name, secrets);
  experiment.allow_unpublished = arguments.allow_unpublished;
  experiment.own_paths = own_folders(arguments);
  return experiment;
}

void announce_first_build(const std::string& url, const Arguments& arguments, const Cache& cache,
                          Terminal& terminal) {
  if (!cache.entries("builds").empty()) {
    return;
  }
  const bool is_local = fs::is_directory(url);
  const bool is_llama =
      is_local ? fs::exists(fs::path(url) / "include/llama.h") : has_text(url, "llama.cpp");
  terminal.note(
      fmt::format("This is the first build here. ablab will download {}, and compile both sides.",
                  is_local ? "only commits that your clone lacks"
                           : "the git history of " + git::without_credentials(url)));
  if (is_llama) {
    terminal.note(
        fmt::format("For llama.cpp that is 200 to 300 source files, or about 7 minutes on two "
                    "cores. Later builds compile only what differs.{}",
                    arguments.command.empty() ? " Models are generated, and not downloaded." : ""));
  }
  terminal.note(fmt::format("It all goes to {}, which keeps to {}. 'ablab clean' frees it.",
                            cache.root().string(), format_size(cache.limit_bytes())));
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
  if (format == "compare") {
    return render_comparison(results);
  }
  return format == "html" ? render_html(results) : render_csv(results);
}

int show_results(Results results, const Arguments& arguments, Terminal& terminal) {
  const Result& last = results.back();
  const Results shown =
      has_pairs(last.analysis) || !last.failure ? results : results.first(results.size() - 1);
  if (!shown.empty()) {
    terminal.print(render(shown, arguments));
  }
  for (const Result& result : shown) {
    ResultFolder(result.folder).mark_shown();
  }
  return close_results(results, arguments, terminal);
}

int close_results(Results results, const Arguments& arguments, Terminal& terminal) {
  for (const Result& result : results) {
    terminal.note("saved in " + shown_path(result.folder));
    if (result.failure) {
      std::rethrow_exception(result.failure);
    }
  }
  return exit_code_for(results, arguments, terminal);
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
