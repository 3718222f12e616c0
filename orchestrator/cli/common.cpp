#include <fmt/format.h>

#include "base/error.hpp"
#include "cli/commands.hpp"
#include "platform/system.hpp"
#include "report/report.hpp"
#include "store/privacy.hpp"

namespace ablab::cli {

ResultFolder find_result(const Arguments& arguments, const std::string& name) {
  return ResultFolder::find(working_folder(arguments) / "results", name);
}

Experiment load_experiment(const Arguments& arguments, Terminal& terminal, Arms arms) {
  const fs::path file = arguments.file;
  const auto text = try_read_file(file, k_max_document_bytes);
  if (!text) {
    throw InputError(fmt::format(
        "cannot read the experiment file {}. Check the path, or make one with 'ablab init'.",
        file.string()));
  }
  Experiment experiment = experiment_format().parse(
      {*text,
       file,
       {fs::canonical(fs::absolute(file).parent_path()), environment_value("HOME").value_or("/")},
       arguments.overrides,
       arms});
  terminal.hide(secrets_of(experiment));
  experiment.allow_unpublished = arguments.allow_unpublished;
  experiment.own_paths = {experiment.folder / file.filename(),
                          working_folder(arguments) / "results",
                          working_folder(arguments) / "worktrees"};
  return experiment;
}

fs::path working_folder(const Arguments& arguments) {
  const fs::path folder = fs::weakly_canonical(fs::absolute(arguments.workdir));
  if (fs::exists(folder) && !fs::is_directory(folder)) {
    throw InputError(fmt::format("--workdir {} is not a folder. Name another.", folder.string()));
  }
  return folder.has_filename() ? folder : folder.parent_path();
}

std::string shown_path(const fs::path& path) {
  const fs::path here = fs::current_path();
  return (is_inside(path, here) ? path.lexically_relative(here) : path).string();
}

std::string render(Results results, const std::string& format, Listed listed) {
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
    return render_text(results, terminal_width(fileno(stdout)).value_or(SIZE_MAX));
  }
  if (format == "markdown") {
    return render_markdown(results);
  }
  return format == "html" ? render_html(results) : render_csv(results);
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
  const bool only_controls = std::ranges::all_of(result.run.cells, &Cell::is_all_controls);
  for (const Row& row : result.analysis.rows) {
    // Beside changed rows, a control is not given the time to be decided.
    if (row.control && !only_controls && row.outcome != Outcome::refuted) {
      continue;
    }
    for (const std::string& word :
         {name_of(row.verdict), row.outcome ? name_of(*row.outcome) : std::string()}) {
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
