#include "pipeline/publish.hpp"

#include "analysis/analyse.hpp"
#include "report/report.hpp"

namespace ablab {

Result load_result(const ResultFolder& folder) {
  Run run = folder.load_run();
  Samples samples = folder.load_samples(run);
  std::optional<Analysis> stored = folder.load_analysis(run);
  Analysis analysis = stored ? *std::move(stored) : analyse(run, samples);
  return {folder.path(), std::move(run), std::move(samples), std::move(analysis), nullptr};
}

Result publish(const ResultFolder& folder) {
  Result result = load_result(folder);
  write_file(folder.path() / "report.md", render_markdown({&result, 1}), Durable::yes);
  write_file(folder.path() / "report.html", render_html({&result, 1}), Durable::yes);
  write_file(folder.json_report(),
             render_json(result.run, result.analysis, "results/" + result.run.id), Durable::yes);
  return result;
}

}  // namespace ablab
