#include <fmt/format.h>

#include "record/names.hpp"
#include "report/content.hpp"
#include "report/report.hpp"

namespace ablab {
namespace {

/// Text that starts like a formula gets a leading ', so that a spreadsheet does not evaluate it.
std::string text_field(const std::string& raw) {
  std::string text = printable(raw);
  if (!search(text, R"(\A\s*[-=+@])").empty()) {
    text.insert(0, "'");
  }
  return text.find_first_of(",\";") == std::string::npos
             ? text
             : fmt::format("\"{}\"", replace_all(text, "\"", "\"\""));
}

std::string number_field(std::optional<double> number) {
  return number ? fmt::format("{:.9g}", *number) : "";
}

std::string line_for(const Result& result, const Row& row, const Strings& remarks) {
  const Run& run = result.run;
  const Cell& cell = run.cells[row.cell];
  const Metric& metric = run.metrics[row.metric];
  const Estimate estimate = row.rises_from_zero() ? Estimate{} : row.estimate;
  const auto& interval = estimate.interval;
  Strings fields;
  for (const std::string& text :
       {run.id, name_of(result.analysis.status), run.machine.cpu, run.arms[row.arm].name, cell.tier,
        cell.model, cell.test, parameters_text(cell), metric.name, metric.unit}) {
    fields.push_back(text_field(text));
  }
  append(fields, {number_field(row.baseline), number_field(row.value), number_field(estimate.delta),
                  interval ? number_field(interval->low) : "",
                  interval ? number_field(interval->high) : "", std::to_string(row.estimate.pairs),
                  name_of(row.schedule), cell.same_code(row.arm) ? "identical" : "changed",
                  name_of(row.verdict()), row.prediction ? name_of(row.prediction->effect) : "",
                  row.outcome ? name_of(*row.outcome) : "", number_field(row.acceptance),
                  text_field(join(remarks, " "))});
  return join(fields, ",") + "\n";
}

}  // namespace

std::string render_csv(Results results) {
  std::string text =
      "id,status,cpu,arm,tier,model,test,params,metric,unit,baseline,value,delta,low,high,pairs,"
      "schedule,code,verdict,prediction,outcome,acceptance,remarks\n";
  for (const Result& result : results) {
    Strings remarks{opening_sentence(result.analysis)};
    remarks.push_back(result.run.arms[0].base.empty() ? "" : compared_line(result.run) + ".");
    append(remarks, caveats(result.run));
    std::erase(remarks, "");
    append(remarks, bisection_section(result.run).lines);
    for (const Warning& warning : result.analysis.warnings) {
      if (contains(Strings{"launches-failed", "cell-failed", "error-in-one-arm", "output-differs",
                           "layout-sensitive"},
                   warning.code)) {
        remarks.push_back(warning.message);
      }
    }
    for (const Row& row : result.analysis.rows) {
      text += line_for(result, row, remarks);
    }
  }
  return text;
}

}  // namespace ablab
