#include "jobs/audit.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "cli/commands.hpp"
#include "record/json.hpp"
#include "report/content.hpp"

namespace ablab::cli {
namespace {

std::string audit_text(const Audit& audit, bool has_documents) {
  std::string text;
  for (const AuditedResult& result : audit.doubtful) {
    Strings lines = result.corrections;
    std::ranges::transform(result.problems, std::back_inserter(lines), &Warning::message);
    text +=
        printable(result.id + (result.strength ? ", weakest in " + result.weakest_row : "")) + "\n";
    for (const std::string& line : lines) {
      text += fmt::format("  {}\n", printable(line));
    }
  }
  for (const DocumentIssue& place : audit.places) {
    text += printable(fmt::format("{}:{}: {}", place.path, place.line, place.message)) + "\n";
  }
  text += fmt::format("{}{} of {} {} corrected or doubtful{}.\n", text.empty() ? "" : "\n",
                      audit.doubtful.size(), count_of(audit.results, "result"),
                      audit.doubtful.size() == 1 ? "is" : "are",
                      audit.doubtful.size() > 1 ? ", the most fragile first" : "");
  if (has_documents) {
    text += fmt::format("{} to look at in {}.\n", count_of(audit.places.size(), "place"),
                        count_of(audit.files, "text file"));
  }
  text += audit.limits.empty() ? "" : "What this audit cannot see:\n";
  for (const std::string& limit : audit.limits) {
    text += fmt::format("  {}\n", printable(limit));
  }
  return text;
}

std::string audit_json(const Audit& audit) {
  Json json{{"format", k_format_version},   {"results_checked", audit.results},
            {"files_checked", audit.files}, {"results", Json::array()},
            {"places", Json::array()},      {"limits", audit.limits}};
  for (const AuditedResult& result : audit.doubtful) {
    json["results"].push_back({{"id", result.id},
                               {"problems", result.problems},
                               {"corrections", result.corrections},
                               {"weakest_row", text_or_null(result.weakest_row)},
                               {"strength", result.strength}});
  }
  for (const DocumentIssue& place : audit.places) {
    json["places"].push_back({{"path", place.path},
                              {"line", place.line},
                              {"code", place.code},
                              {"message", place.message}});
  }
  return dump(json, 2);
}

}  // namespace

int audit_command(const Arguments& arguments, Terminal& terminal) {
  Cache cache;
  const Audit audit =
      audit_workspace({arguments.lacks, arguments.contains, arguments.documents, arguments.names},
                      {working_folder(arguments), cache, terminal});
  terminal.print(arguments.format == "json" ? audit_json(audit)
                                            : audit_text(audit, !arguments.documents.empty()));
  return audit.found_something() ? k_gate_matched : k_finished;
}

int retract_command(const Arguments& arguments, Terminal& terminal) {
  if (trim(arguments.reason).empty() && arguments.superseded_by.empty()) {
    throw InputError("say why, with --reason TEXT, or name the rerun with --superseded-by RESULT.");
  }
  const std::string successor = arguments.superseded_by.empty()
                                    ? ""
                                    : find_result(arguments, arguments.superseded_by).load_run().id;
  const Result result =
      correct_result(find_result(arguments, arguments.results.at(0)), arguments.reason, successor);
  terminal.note(fmt::format("{}: {}", result.run.id, correction_lines(result.run).back()));
  terminal.note("'ablab audit --docs DIR' lists the places that quote it.");
  return k_finished;
}

}  // namespace ablab::cli
