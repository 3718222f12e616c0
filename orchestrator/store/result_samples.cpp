// Reads and writes a result's samples.jsonl.

#include <cmath>
#include <set>

#include "base/hash.hpp"
#include "record/json.hpp"
#include "store/damage.hpp"
#include "store/result.hpp"

namespace ablab {

ABLAB_JSON(Notation, resolution, unit, decimal_mark)
ABLAB_JSON(Operation, names, types, shape, input_shape)
ABLAB_JSON(OperationTime, operation, baseline_s, time_s)
ABLAB_JSON(Launch, values, repetitions_s, samples_ns, wall_s, cpu_s, idle, peak_bytes, work,
           no_turns, drafted, accepted, tokens, notations, complaints, touched_bytes, pauses,
           pauses_in_clock, system_s, exit_code, stolen_s, operations)
ABLAB_JSON(Load, other_cpus, steal, busiest, gpu)
ABLAB_JSON(Pair, cell, kind, start_s, wall_s, cpus, order, launches, load, layout, is_probe)
ABLAB_JSON(FailedPair, cell, kind, wall_s, arms, cause, timed_out, unfinished)

namespace {

/// The file's complete lines; a crash can leave the last line incomplete. Blank lines and CRLF line
/// ends are ignored, since an editor may add them.
Strings whole_lines(const fs::path& file) {
  const std::string text = try_read_file(file).value_or("");
  Strings lines = split(text, '\n');
  if (!lines.empty() && !text.ends_with('\n') && !Json::accept(lines.back())) {
    lines.pop_back();
  }
  std::ranges::transform(lines, lines.begin(), trim);
  std::erase(lines, "");
  return lines;
}

void add_pair(Pair pair, const Run& run, CellSamples& cell) {
  const auto is_whole = [&](const Launch& launch) {
    return launch.values.size() == run.metrics.size() && !launch.repetitions_s.empty() &&
           std::ranges::all_of(launch.operations,
                               [](const OperationTime& one) {
                                 return one.baseline_s > 0 && one.time_s > 0 &&
                                        !one.operation.names.empty();
                               }) &&
           launch.notations.size() <= launch.values.size() &&
           launch.repetitions_s.size() == pair.launches[0].repetitions_s.size();
  };
  expect(pair.launches.size() == run.arms.size() && std::ranges::all_of(pair.launches, is_whole),
         "it does not fit the run's sides and metrics");
  expect(pair.kind == PairKind::warm_up || cell.has_pairs() ||
             run.cells[pair.cell].first_repetition != FirstRepetition::unknown,
         "its case has no warm-up");
  expect(pair.kind != PairKind::turns || !cell.launches.empty(), "its case has no whole launches");
  cell.add(std::move(pair));
}

void add_line(const Json& line, const Run& run, Samples& samples) {
  size_t index = 0;
  read_checked(line.at("cell"), index);
  CellSamples& cell = samples.at(index);
  if (line.contains("fallback")) {
    cell.add(Fallback{index, line.at("fallback"), line.value("starts_afresh", false)});
  } else if (line.contains("cause")) {
    const FailedPair& failure = cell.failures.emplace_back(line.get<FailedPair>());
    expect(!failure.arms.empty() && std::ranges::max(failure.arms) < run.arms.size(),
           "it does not fit the run's sides");
  } else {
    add_pair(line.get<Pair>(), run, cell);
  }
}

void expect_sealed(Strings lines, const Run& run) {
  const SamplesSeal& seal = run.samples_seal.value();
  expect(lines.size() >= seal.lines, "it is missing, or shorter than it was");
  expect(lines.size() == seal.lines || run.status == Status::partial, "it is longer than it was");
  lines.resize(seal.lines);
  expect(hash_parts(lines) == seal.sha256, "it has been edited");
}

/// Results from ablab's first release have no checksum of their samples. Check instead that the
/// pairs' times add up to the total in the report.
void expect_reported_time(const Samples& samples, const fs::path& report) {
  const Json json = Json::parse(try_read_file(report).value_or(""), nullptr, false);
  double total_s = 0;
  for (const CellSamples& cell : samples) {
    cell.for_each_pair([&](const Pair& pair) { total_s += pair.wall_s; });
  }
  if (json.contains("stage_times")) {
    expect(std::abs(total_s - json["stage_times"].back().at("seconds").get<double>()) < 1e-6,
           "it does not hold the pairs that were reported");
  }
}

}  // namespace

SamplesSeal ResultFolder::seal_samples() const {
  const Strings lines = whole_lines(samples_file());
  return {lines.size(), hash_parts(lines)};
}

void ResultFolder::append(const Pair& pair) const {
  // A notation records how the program printed a figure. A launch can have thousands that are left
  // at their defaults, so write those as {} to save space.
  Json line = pair;
  for (Json& launch : line["launches"]) {
    std::ranges::replace(launch["notations"], Json(Notation{}), Json::object());
  }
  append_file(samples_file(), dump(line), Durable::yes);
}

void ResultFolder::append(const FailedPair& failure) const {
  append_file(samples_file(), dump(failure), Durable::yes);
}

void ResultFolder::append(const Fallback& fallback) const {
  const Json line{{"cell", fallback.cell},
                  {"fallback", fallback.reason},
                  {"starts_afresh", fallback.starts_afresh}};
  append_file(samples_file(), dump(line), Durable::yes);
}

void ResultFolder::continue_from(const ResultFolder& earlier) const {
  // Load the samples first, which throws if they are damaged. Otherwise the damaged samples would
  // be saved with a valid checksum.
  earlier.load_samples(earlier.load_run());
  const Strings lines = whole_lines(earlier.samples_file());
  write_file(samples_file(), lines.empty() ? "" : join(lines, "\n") + "\n", Durable::yes);
}

Samples ResultFolder::load_samples(const Run& run) const {
  const Strings lines = whole_lines(samples_file());
  Samples samples(run.cells.size());
  std::set<std::string_view> seen;
  for (size_t index = 0; index < lines.size(); ++index) {
    try {
      const Json line = Json::parse(lines[index]);
      expect(line.value("start_s", 0.0) == 0 || seen.insert(lines[index]).second,
             "it repeats an earlier line");
      add_line(line, run, samples);
    } catch (const std::exception& error) {
      throw_damaged(fmt::format("{}:{}", samples_file().string(), index + 1), error);
    }
  }
  try {
    if (run.samples_seal) {
      expect_sealed(lines, run);
    } else if (run.status == Status::complete) {
      expect_reported_time(samples, json_report());
    }
  } catch (const std::exception& error) {
    throw_damaged(samples_file().string(), error);
  }
  return samples;
}

}  // namespace ablab
