#include "llama/spans.hpp"

#include <cstring>
#include <span>
#include <unordered_map>

#include "base/error.hpp"
#include "base/units.hpp"
#include "bench/traces.hpp"
#include "exec/preload.hpp"
#include "llama/span_file.h"
#include "stats/summary.hpp"

namespace ablab::llama {
namespace {

constexpr const char* k_spans_do_not_fit = "its steps do not match its samples";
/// A launch of a minute writes a few hundred megabytes at the very most.
constexpr size_t k_max_span_bytes = size_t{1} << 30U;
/// Other work only ever adds time, so a low quantile shows what a span usually takes.
constexpr double k_usual_quantile = 0.25;

Operation::Shape read_shape(const std::string& text) {
  Operation::Shape shape{};
  const Strings sizes = split(text, ',');
  for (size_t axis = 0; axis < std::min(sizes.size(), shape.size()); ++axis) {
    shape.at(axis) = static_cast<int64_t>(parse_number(sizes[axis]).value_or(0));
  }
  return shape;
}

/// Adds each kind of span to `operations`, the special kinds first. Returns a map from a kind's
/// number in the file to its index in `operations`.
std::unordered_map<uint64_t, size_t> read_kinds(const fs::path& file,
                                                std::vector<Operation>& operations) {
  std::unordered_map<uint64_t, size_t> indices;
  for (size_t kind = 0; kind < k_special_spans; ++kind) {
    indices[kind] = kind;
    operations.push_back({kind == k_between_graphs ? k_outside_graphs : ""});
  }
  for (const Strings& line : search_all(try_read_file(file, k_max_span_bytes).value_or(""),
                                        R"(^(\d{1,20}) ([\w,]+) ([\d,]+) ([\d,]+) ([\w,]+)$)")) {
    if (indices.try_emplace(std::strtoull(line[1].c_str(), nullptr, 10), operations.size())
            .second) {
      operations.push_back(
          {replace_all(line[5], ",", "+"), line[2], read_shape(line[3]), read_shape(line[4])});
    }
  }
  return indices;
}

/// Splits `stolen_s`, the time lost to other processes, among the spans, and returns each share.
/// The OS reports only the total, so blame the spans that most exceed their usual time.
std::vector<double> place_stolen_time(std::span<const Trace::Span> spans, double stolen_s,
                                      const std::vector<double>& usual_s) {
  std::vector<double> parts = transformed(
      spans, [&](const Trace::Span& span) { return span.time_s - usual_s[span.operation]; });
  std::vector<double> excesses = parts;
  std::ranges::sort(excesses, std::greater{});
  double level_s = 0;
  double total_s = 0;
  for (size_t count = 1; count <= excesses.size(); ++count) {
    total_s += excesses[count - 1];
    level_s = (total_s - stolen_s) / static_cast<double>(count);
    if (count == excesses.size() || excesses[count] <= level_s) {
      break;
    }
  }
  for (size_t index = 0; index < spans.size(); ++index) {
    parts[index] = std::clamp(parts[index] - level_s, 0.0, spans[index].time_s);
  }
  return parts;
}

void add_turn(std::span<const Trace::Span> spans, const Turn& turn,
              const std::vector<double>& usual_s, std::vector<Part>& parts) {
  const double recorded_s = sum(transformed(spans, &Trace::Span::time_s));
  const double stolen_s = std::max(recorded_s - (turn.end_s - turn.start_s - turn.stolen_s), 0.0);
  const std::vector<double> stolen = place_stolen_time(spans, stolen_s, usual_s);
  for (size_t index = 0; index < spans.size(); ++index) {
    const auto [kind, time_s] = spans[index];
    if (kind == k_before_part) {
      parts.emplace_back();
    } else if (kind == k_bookkeeping) {
      parts.back().paused_s += time_s;
    } else {
      parts.back().stolen_s += stolen[index];
      parts.back().spans.push_back({kind, time_s - stolen[index]});
      parts.back().is_traced &= kind != k_untraced_graph;
    }
  }
}

}  // namespace

void follow_lockstep(Command& command, bool has_device) {
  preload(command, "hooks");
  command.environment["ABLAB_LOCKSTEP"] = command.folder.string();
  command.environment["ABLAB_WHOLE"] = has_device ? "1" : "0";
}

void mark_untimed_steps(Command& command, const TestShape& test, bool skips_depth) {
  const size_t warm_up = contains(command.argv, "--no-warmup") ? 0 : parts_in_repetition(test);
  command.environment["ABLAB_UNTIMED_STEPS"] = std::to_string(warm_up + (test.depth > 0 ? 1 : 0));
  command.environment["ABLAB_SKIPS_DEPTH"] = skips_depth && test.depth > 0 ? "1" : "0";
}

RecordedParts read_parts(const fs::path& folder, const Timeline& timeline) {
  RecordedParts recorded;
  const auto indices = read_kinds(folder / ABLAB_KINDS_FILE, recorded.operations);
  const std::string bytes = try_read_file(folder / ABLAB_SPANS_FILE, k_max_span_bytes).value_or("");
  std::vector<Trace::Span> spans(bytes.size() / sizeof(SpanRecord));
  if (spans.empty() && timeline.turns.size() <= 1) {
    return recorded;
  }
  for (size_t index = 0; index < spans.size(); ++index) {
    SpanRecord record{};
    std::memcpy(&record, &bytes[index * sizeof(record)], sizeof(record));
    if (!indices.contains(record.kind) || record.ns < 0) {
      throw BadOutput(k_spans_do_not_fit);
    }
    spans[index] = {indices.at(record.kind), static_cast<double>(record.ns) / 1e9};
  }
  const size_t pauses = std::ranges::count(spans, size_t{k_pause}, &Trace::Span::operation);
  if (pauses + 1 != timeline.turns.size() || spans[0].operation != k_before_part) {
    throw BadOutput(k_spans_do_not_fit);
  }

  const std::vector<double> usual_s =
      quantile_by_operation(spans, recorded.operations.size(), k_usual_quantile);
  auto start = spans.begin();
  for (const Turn& turn : std::span(timeline.turns).first(pauses)) {
    const auto pause = std::ranges::find(start, spans.end(), k_pause, &Trace::Span::operation);
    add_turn({start, pause}, turn, usual_s, recorded.parts);
    recorded.parts.back().paused_s += pause->time_s;
    start = pause + 1;
  }
  std::erase_if(recorded.parts, [](const Part& part) { return part.spans.empty(); });
  return recorded;
}

std::vector<Part> timed_repetitions(const std::vector<Part>& parts, const TestShape& test,
                                    size_t repetitions, bool has_warm_up) {
  const size_t size = parts_in_repetition(test);
  const size_t timed = size * repetitions;
  // Older versions refill the context before each repetition. Each refill is one more of `parts`.
  const bool repeats_depth =
      test.depth > 0 && parts.size() == (has_warm_up ? size : 0) + timed + repetitions;
  if (parts.size() < timed) {
    return {};
  }
  std::vector<Part> joined(repetitions);
  size_t next = parts.size() - timed - (repeats_depth ? repetitions : 0);
  for (size_t repetition = 0; repetition < repetitions; ++repetition) {
    next += repeats_depth ? 1 : 0;
    Part& whole = joined[repetition];
    for (const size_t end = next + size; next < end; ++next) {
      whole.paused_s += parts[next].paused_s;
      whole.stolen_s += parts[next].stolen_s;
      whole.is_traced &= parts[next].is_traced;
      append(whole.spans, parts[next].spans);
    }
  }
  return joined;
}

}  // namespace ablab::llama
