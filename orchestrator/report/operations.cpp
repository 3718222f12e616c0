// The operations of ggml's graph that became faster or slower.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "base/units.hpp"
#include "judge/operations.hpp"
#include "report/content.hpp"

namespace ablab {
namespace {

constexpr size_t k_operations_at_a_glance = 8;

std::string shape_text(const Operation::Shape& shape) {
  std::span<const int64_t> sizes(shape);
  while (sizes.size() > 1 && sizes.back() == 1) {
    sizes = sizes.first(sizes.size() - 1);
  }
  return fmt::format("{}", fmt::join(sizes, "×"));
}

std::string name_with_shape(const Operation& operation) {
  const std::string name = operation_name(operation);
  if (operation.names == "MUL_MAT" || operation.names == "MUL_MAT_ID") {
    return fmt::format("{} {}, batch {}", name, shape_text(operation.input_shape),
                       operation.shape.at(operation.names == "MUL_MAT" ? 1 : 2));
  }
  return operation.types.empty() ? name : name + " " + shape_text(operation.shape);
}

}  // namespace

std::string operation_subject(const Operation& operation) {
  return operation.types.empty() ? "the work between graphs" : operation_name(operation);
}

std::optional<FunctionTime> leading_operation(const Row& row) {
  std::map<std::string, FunctionTime> by_name;
  double added_s = 0;
  for (const OperationChange& change : row.operations) {
    const std::string name = operation_subject(change.operation);
    FunctionTime& time = by_name.try_emplace(name, FunctionTime{name}).first->second;
    time.baseline_s += change.baseline_s;
    time.time_s += change.baseline_s + change.added_s();
    added_s += change.added_s();
  }
  // A faster row should have operations that take less time, and a slower row more. If the two
  // disagree, name no operation. They can disagree when the row was measured on relinked builds.
  if (added_s * row.estimate.delta.value_or(0) >= 0) {
    return std::nullopt;
  }
  std::optional<FunctionTime> leader;
  for (auto& [name, time] : by_name) {
    time.part = (time.time_s - time.baseline_s) / added_s;
    leader = !leader || time.part > leader->part ? time : leader;
  }
  return leader;
}

std::vector<MovedOperation> moved_operations(const Analysis& analysis) {
  std::vector<MovedOperation> moved;
  for (const Row& row : analysis.rows) {
    for (const OperationChange& change : row.operations) {
      if (has_moved(change.judgement.verdict()) && cost_to_row(change) >= Policy::k_least_cost) {
        moved.push_back({&row, &change});
      }
    }
  }
  std::ranges::stable_sort(moved, std::greater{},
                           [&](const MovedOperation& one) { return cost_to_row(*one.change); });
  return moved;
}

Table operations_table(const Run& run, const Analysis& analysis, bool is_complete) {
  std::vector<MovedOperation> moved = moved_operations(analysis);
  if (!is_complete && moved.size() > k_operations_at_a_glance) {
    // One operation has an entry for each tensor shape and row, so it could fill the short list.
    // For variety, first take one entry for each combination of operation and verdict.
    std::set<std::pair<std::string, Verdict>> seen;
    std::vector<MovedOperation> firsts;
    std::vector<MovedOperation> others;
    for (const MovedOperation& one : moved) {
      const bool is_first =
          seen.emplace(operation_name(one.change->operation), one.change->judgement.verdict())
              .second;
      (is_first ? firsts : others).push_back(one);
    }
    append(firsts, others);
    firsts.resize(k_operations_at_a_glance);
    std::erase_if(moved, [&](const MovedOperation& one) { return !contains(firsts, one); });
  }
  std::stable_partition(moved.begin(), moved.end(), [](const MovedOperation& one) {
    return one.change->judgement.verdict() == Verdict::worse;
  });
  Table table{{{"Operation"},
               {"In"},
               {"Share", Align::right, Fold::upper},
               {"Change in time (95% range)", Align::right, Fold::lower}}};
  const bool has_one_row = speed_rows(run, analysis).size() == 1;
  for (const auto& [row, change] : moved) {
    table.rows.push_back({name_with_shape(change->operation),
                          has_one_row ? "" : short_row_name(run, *row),
                          format_percent(change->share), range_text(change->estimate)});
    table.priorities.push_back(0);
  }
  return without_empty_columns(table);
}

}  // namespace ablab
