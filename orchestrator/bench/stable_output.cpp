#include "bench/stable_output.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "base/units.hpp"
#include "bench/inspection.hpp"

namespace ablab {
namespace {

/// If the baseline prints the same value in this many launches, a single different value from
/// another arm counts as a fault, such as a race. Fewer launches are needed if the baseline's whole
/// output is constant, or if the value is a checksum.
constexpr size_t k_launches_to_blame_one_miss = 12;
constexpr size_t k_launches_to_trust_baseline = 6;
constexpr size_t k_launches_to_trust_checksum = 3;
/// The limit on the squared relative error. It allows differences after about four digits.
constexpr double k_max_rounding_error = 1e-8;
constexpr double k_mismatch = std::numeric_limits<double>::infinity();

/// The squared relative error. Whole numbers are counts or checksums, so they must match exactly.
double error_between(const OutputPart& expected, const OutputPart* got) {
  if (got == nullptr) {
    return expected.is_optional ? 0 : k_mismatch;
  }
  if (got->role == OutputPart::Role::timing || got->text == expected.text) {
    return 0;
  }
  const auto a = parse_number(expected.text);
  const auto b = parse_number(got->text);
  if (!a || !b || !has_text(expected.text + got->text, ".")) {
    return k_mismatch;
  }
  return *a == *b ? 0 : std::pow((*a - *b) / std::max(std::abs(*a), std::abs(*b)), 2);
}

std::string describe_miss(const OutputPart& part, const std::optional<std::string>& other,
                          size_t owner) {
  if (part.line.empty()) {
    return part.role == OutputPart::Role::bulk ? "a long line, or one far from both ends"
                                               : "the order, the count or the spacing of its lines";
  }
  return other ? fmt::format("'{}' became '{}'", part.line, *other)
               : fmt::format("only {} prints '{}'", owner == 0 ? "the baseline" : "the side",
                             part.line);
}

}  // namespace

void StableOutput::add(Pair& pair) {
  std::vector<OutputParts> outputs;
  for (Launch& launch : pair.launches) {
    if (const auto output = std::exchange(launch.output, std::nullopt)) {
      std::vector metrics(launch.values.begin(),
                          launch.values.begin() + std::ssize(launch.notations));
      std::ranges::replace_if(metrics, is_zero_reading, 0);
      outputs.push_back(split_output(*output, metrics));
    }
  }
  if (outputs.size() < pair.launches.size() || pair.kind == PairKind::warm_up) {
    m_warm_up = std::move(outputs);
    return;
  }
  if (m_launches == 0) {
    start_with(outputs);
    // Count the warm-up's output too, if it has the same parts. One-off messages can prevent that.
    const auto is_alike = [](const OutputParts& one, const OutputParts& other) {
      return std::ranges::equal(one, other,
                                [](const auto& a, const auto& b) { return a.first == b.first; });
    };
    if (std::ranges::equal(m_warm_up, outputs, is_alike)) {
      count_misses(m_warm_up);
      ++m_misses_to_blame;
    }
  }
  m_warm_up.clear();
  count_misses(outputs);
}

void StableOutput::start_with(const std::vector<OutputParts>& outputs) {
  for (const OutputParts& output : outputs) {
    SteadyParts& steady = m_steady.emplace_back();
    for (const auto& [key, part] : output) {
      if (part.role != OutputPart::Role::timing &&
          (m_steady.size() == 1 || !outputs[0].contains(key))) {
        steady[key] = {part, std::vector<Misses>(outputs.size())};
      }
    }
  }
}

void StableOutput::count_misses(const std::vector<OutputParts>& outputs) {
  for (size_t owner = 0; owner < outputs.size(); ++owner) {
    for (auto steady = m_steady[owner].begin(); steady != m_steady[owner].end();) {
      auto& [part, misses] = steady->second;
      bool varies = false;
      for (size_t arm = 0; arm < outputs.size(); ++arm) {
        const auto found = outputs[arm].find(steady->first);
        const OutputPart* got = found == outputs[arm].end() ? nullptr : &found->second;
        const double error = error_between(part, got);
        if (error > 0 && misses[arm].errors.empty()) {
          misses[arm] = {
              {error}, got != nullptr ? std::optional(got->line) : std::nullopt, m_launches};
        } else if (error > 0) {
          misses[arm].errors.push_back(error);
        }
        // `owner` is the arm that first printed this part. Drop the part if it varies within that
        // arm. Also drop it if it seemed unique to `owner`, but the baseline has now printed it.
        varies |= arm == owner ? error > k_max_rounding_error : arm == 0 && got != nullptr;
      }
      m_baseline_varies |= varies && owner == 0;
      m_bulk_varies |= varies && owner == 0 && part.role == OutputPart::Role::bulk;
      steady = varies ? m_steady[owner].erase(steady) : std::next(steady);
    }
  }
  ++m_launches;
}

bool StableOutput::is_certain(const OutputPart& part, const Misses& misses, size_t count) const {
  if (part.role == OutputPart::Role::checksum) {
    return m_launches >= k_launches_to_trust_checksum;
  }
  // A rare difference counts only if the baseline printed its old value again afterwards. This
  // rules out a printed date that rolled over between two launches.
  return count >= (m_baseline_varies ? m_misses_to_blame : k_min_misses) ||
         (misses.launches_before + 1 < m_launches &&
          m_launches >=
              (m_baseline_varies ? k_launches_to_blame_one_miss : k_launches_to_trust_baseline));
}

OutputCheck StableOutput::check(const std::string& rule, const Cell& cell, size_t arm) const {
  const bool is_required = must_agree(rule, cell, arm);
  if (!is_required && rule != "any") {
    return {.remark = "the commands differ"};
  }
  if (m_launches < 2) {
    return {.remark = "too few launches show what is stable in the output"};
  }
  const double limit = given_limit(rule).value_or(k_max_rounding_error);
  double worst = 0;
  std::string difference;
  std::string doubt = m_bulk_varies ? "the bulk of the output varies from launch to launch" : "";
  bool shows_work = false;
  bool names_a_line = false;
  for (const size_t owner : {size_t{0}, arm}) {
    for (const auto& [key, steady] : m_steady[owner]) {
      const OutputPart& part = steady.first;
      const Misses& misses = steady.misses[arm - owner];
      shows_work |= owner == 0 && part.role != OutputPart::Role::frame;
      if (misses.errors.empty()) {
        continue;
      }
      // If the baseline's own last digits vary, the arm is allowed the same rounding error.
      const bool is_noisy = !steady.misses[owner].errors.empty();
      const double allowed = is_noisy ? std::max(limit, k_max_rounding_error) : limit;
      const auto count = static_cast<size_t>(
          std::ranges::count_if(misses.errors, [&](double error) { return error > allowed; }));
      const double error = count > 0 ? std::ranges::max(misses.errors)
                                     : std::min(std::ranges::max(misses.errors), limit);
      const std::string miss = describe_miss(part, misses.line, owner);
      if (owner == 0 && misses.line && !search(part.text, R"((?i)\A[-+]?(nan|inf))").empty()) {
        doubt = fmt::format("the baseline prints '{}'", part.line);
      } else if (count > 0 && !is_certain(part, misses, count)) {
        doubt = "too few launches show whether this is chance: " + miss;
      } else if (error > worst || (error == worst && !part.line.empty() && !names_a_line)) {
        worst = error;
        names_a_line = !part.line.empty();
        difference = count > 0 && count < m_launches ? miss + " in some launches" : miss;
      }
    }
  }
  if (!shows_work && doubt.empty()) {
    doubt = "the command prints nothing stable besides its timings";
  }
  OutputCheck result = judge_error(worst, limit);
  result.remark = difference;
  if (result.state != Output::differs && !doubt.empty()) {
    result = {.remark = doubt};
  }
  result.must_agree = is_required;
  return result;
}

}  // namespace ablab
