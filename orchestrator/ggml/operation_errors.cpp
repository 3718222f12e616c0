// Tells rounding from a fault. Rounding errors are small, unbiased and spread over all elements. An
// output's "lean" is its bias: the fraction by which it is too large as a whole.
#include "ggml/operation_errors.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "base/units.hpp"
#include "record/names.hpp"
#include "stats/summary.hpp"

namespace ablab::ggml {
namespace {

/// The normalised mean squared error that test-backend-ops allows a matrix product. 8-bit
/// activations usually cause a tenth of this.
constexpr double k_max_error = 5e-4;
/// A tighter limit for activation functions and norms. It allows a few roundings to bf16.
constexpr double k_max_error_by_element = 2e-5;
/// A trial run measures the squared error that 8-bit activations cause in a node. Up to this
/// multiple of that error is accepted, even if it exceeds the fixed limits.
constexpr double k_limit_over_trial = 9;
/// Attention may sum in fp16, so above this many keys its error limits grow with the key count.
constexpr double k_keys_within_limit = 2048;
constexpr double k_max_row_error = 2e-2;
constexpr double k_max_element_error = 0.5;
/// The largest bias that rounding explains: a scale factor stored in fp16 is off by up to 2^-11.
constexpr double k_max_lean = 6e-4;
/// An error is pure bias if the bias explains this fraction of the squared error. Rounding does not
/// look like that, so such a bias can be a fault even below k_max_lean.
constexpr double k_pure_lean = 0.98;
constexpr double k_lean_alpha = 1e-5;
/// The largest error allowed for an element in a row where many others are exact. It leaves room
/// for rounding to the next fp16 or bf16 value.
constexpr double k_max_outlier = 0.02;
/// A matrix product gets a tighter limit, because all its elements take the same code path.
constexpr double k_max_outlier_in_product = 1e-4;
/// A run of nodes computed together may have this many times the error of the worst single node.
constexpr double k_span_gain = 100;
/// The largest squared error that rounding to the next fp16 value causes.
constexpr double k_fp16_step_error = 1e-6;

/// One line of the differences file that check.c writes.
class Comparison {
public:
  explicit Comparison(const std::string& line) {
    for (const std::string& field : split(line, '\t')) {
      const size_t sign = field.find('=');
      m_fields[field.substr(0, sign)] = field.substr(sign + 1);
    }
  }

  bool has(const char* field) const { return m_fields.contains(field); }
  std::string text(const char* field) const { return has(field) ? m_fields.at(field) : ""; }
  double number(const char* field) const { return std::strtod(text(field).c_str(), nullptr); }
  double error() const { return number("error"); }
  Strings operations() const { return split(text("op"), '+'); }
  bool is_chain() const { return operations().size() > 1; }
  /// Whether the node ran together with others, so that it may have been fused.
  bool is_span() const { return is_chain() || has("inside_span"); }
  std::string kind() const {
    return join({text("op"), text("types"), text("shape"), text("input_shape")}, " ");
  }

  std::string name() const { return operation_name({text("op"), text("types")}); }
  std::string name_and_layer() const {
    return name() + (number("layer") < 0 ? "" : " in layer " + text("layer"));
  }
  std::string description() const {
    const auto shape = [&](const char* field) {
      return replace_all(replace_pattern(text(field), R"((,1)+\z)", ""), ",", "×");
    };
    Strings types = split(text("types"), ',');
    types.resize(3);
    return fmt::format("{} ('{}', from {} {} and {} to {} {})", name_and_layer(), text("name"),
                       types[0], shape("input_shape"), types[1], types[2], shape("shape"));
  }

private:
  std::map<std::string, std::string> m_fields;
};

using Comparisons = std::vector<Comparison>;

std::string lean_text(double lean) {
  return fmt::format("{} too {}", format_percent(std::abs(lean)), lean > 0 ? "large" : "small");
}

/// Whether these outputs of one kind of operation share a bias that rounding cannot explain.
bool leans(const Comparisons& kind) {
  const Summary lean =
      summarise(transformed(kind, [](const auto& one) { return one.number("lean"); }));
  const double error = summarise(transformed(kind, &Comparison::error)).mean;
  // Lower precision alone causes a bias about as large as the squared error, so allow for that.
  const double limit = std::min(k_max_lean, std::sqrt(k_pure_lean * error)) + 2 * error;
  return lean.count > 2 &&
         std::abs(lean.mean) > std::max(limit, lean.of_mean().half_width(k_lean_alpha));
}

/// The worst of the nodes that ran by themselves; null if none of them differs.
const Comparison* worst_node_in(const Comparisons& outputs) {
  const Comparison* worst = nullptr;
  for (const Comparison& one : outputs) {
    worst = !one.is_span() && (worst == nullptr || one.error() > worst->error()) ? &one : worst;
  }
  return worst;
}

/// Describes what is wrong with the output; empty if rounding explains it. `node_error` is the
/// largest error of any node that ran by itself.
std::string fault_of(const Comparison& one, bool kind_leans, double node_error) {
  const double error = one.error();
  const double lean = one.number("lean");
  const auto off_by = [](double squared_error) { return format_percent(std::sqrt(squared_error)); };
  if (std::isinf(error)) {
    return "has a NaN or an infinity";
  }
  if (one.text("types").ends_with("i32") && error > 0) {
    return "has other indices";
  }
  if ((kind_leans && error > k_fp32_error) ||
      (std::abs(lean) > k_max_lean && lean * lean > k_pure_lean * error &&
       one.number("one_way") > 0 && !one.text("op").starts_with("FLASH_ATTN"))) {
    return "is " + lean_text(lean);
  }
  if (std::abs(one.number("row_lean")) > k_max_lean) {
    return "has a row that is " + lean_text(one.number("row_lean"));
  }
  // Quantised elements are not judged singly, as a value near halfway may round either way.
  const bool is_quantised = !search(one.text("types"), R"(,(?!b?f\d|i\d)\w+\z)").empty();
  const bool is_product = !one.is_chain() && one.text("op").starts_with("MUL_MAT");
  if (!is_quantised && (one.number("outlier") > k_max_outlier ||
                        (is_product && one.number("fine_outlier") > k_max_outlier_in_product))) {
    return "is wrong in some elements and exact in others";
  }
  const double slack = std::max({1.0, one.number("keys") / k_keys_within_limit,
                                 one.is_span() ? k_span_gain * node_error / k_max_error : 0});
  const bool is_by_element = !one.is_span() && !search(one.text("op"), "[GEI]LU|NORM").empty();
  if (error > std::max(is_by_element ? k_max_error_by_element : slack * k_max_error,
                       k_limit_over_trial * one.number("coarse_error"))) {
    return fmt::format("is off by {}", off_by(error));
  }
  if (one.number("row_error") >
      std::max(slack * k_max_row_error, k_limit_over_trial * one.number("coarse_row_error"))) {
    return fmt::format("has a row that is off by {}", off_by(one.number("row_error")));
  }
  const double max_spike = std::max(std::sqrt(slack) * k_max_element_error,
                                    std::sqrt(k_limit_over_trial) * one.number("coarse_spike"));
  return !is_quantised && one.number("spike") > max_spike ? "is wrong in some elements" : "";
}

std::optional<OperationErrors> find_fault(const Comparisons& outputs, double node_error,
                                          const std::string& test) {
  std::map<std::string, Comparisons> kinds;
  for (const Comparison& one : outputs) {
    kinds[one.kind()].push_back(one);
  }
  std::map<std::string, bool> kind_leans;
  for (const auto& [kind, members] : kinds) {
    kind_leans[kind] = leans(members);
  }
  const Comparison* first = nullptr;
  for (const Comparison& one : outputs) {
    // Report the first fault. If that is in a chain such as RMS_NORM+MUL, prefer a later fault in
    // RMS_NORM or MUL alone, which is more precise.
    const bool is_closer =
        first == nullptr || (first->is_chain() && contains(first->operations(), one.text("op")));
    first = is_closer && !fault_of(one, kind_leans[one.kind()], node_error).empty() ? &one : first;
  }
  if (first == nullptr) {
    return std::nullopt;
  }
  const std::string worst = first->text("worst");
  return OperationErrors{
      {.state = Output::differs,
       .error = std::isinf(first->error()) ? std::nullopt : std::optional(first->error()),
       .remark = fmt::format("In {}, {} {}{}{}", test, first->description(),
                             fault_of(*first, kind_leans[first->kind()], node_error),
                             worst.empty() ? "" : ". At worst, element ", worst),
       .operation = first->operations().at(0),
       .is_by_operation = true},
      fmt::format("graph={}\tnode={}\t", first->text("graph"), first->text("node"))};
}

/// Why some operations were not compared; empty if all were.
std::string gap_in(const Comparisons& lines) {
  static const std::map<std::string, std::string> k_reasons{
      {"stream", "the comparison of the operations ended early"},
      {"version", "the operations of this ggml cannot be compared"},
      {"inputs", "the operation has other inputs in each side"},
      {"nan", "an operation of the baseline gives NaN"}};
  double nodes = 0;
  double covered = 0;
  std::string first_left_out;
  for (const Comparison& line : lines) {
    if (k_reasons.contains(line.text("unfinished"))) {
      return k_reasons.at(line.text("unfinished"));
    }
    nodes += line.number("nodes");
    covered += line.number("covered");
    if (covered < nodes && first_left_out.empty()) {
      first_left_out = line.name_and_layer();
    }
  }
  if (nodes == 0) {
    return "the program computes no ggml graph that ablab can see";
  }
  return covered == nodes ? ""
                          : fmt::format(
                                "the graphs differ from {} on, and only {:.0f}% of the operations "
                                "could be compared",
                                first_left_out, std::floor(100 * covered / nodes));
}

}  // namespace

OperationErrors judge_operations(const std::string& lines, const std::string& test) {
  const Comparisons all =
      transformed(split(lines, '\n'), [](const std::string& line) { return Comparison(line); });
  Comparisons outputs = all;
  std::erase_if(outputs, [](const Comparison& one) { return !one.has("worst") || !one.has("op"); });
  const Comparison* worst_node = worst_node_in(outputs);
  const double node_error = worst_node == nullptr ? 0 : worst_node->error();
  if (const auto fault = find_fault(outputs, node_error, test)) {
    return *fault;
  }
  OutputCheck check{.state = Output::identical, .error = 0, .remark = gap_in(all)};
  if (outputs.empty()) {
    check.state = check.remark.empty() ? Output::identical : Output::unchecked;
    return {check};
  }
  const Comparison& worst = *std::ranges::max_element(outputs, {}, &Comparison::error);
  check.error = worst.error();
  // Look for a chain of operations with far more error than any single node. That could be either a
  // fault or amplified rounding, so the result is `unchecked`.
  const auto unexplained = std::ranges::find_if(outputs, [&](const Comparison& one) {
    const double step_error = one.text("types").ends_with("f32") ? 0 : k_fp16_step_error;
    return one.is_chain() &&
           one.error() > std::max(k_span_gain * std::max(node_error, k_fp32_error), step_error);
  });
  if (check.remark.empty() && unexplained != outputs.end()) {
    check.remark = fmt::format(
        "{} is off by {} only if its parts run together, which rounding or a fault may explain",
        unexplained->name_and_layer(), format_percent(std::sqrt(unexplained->error())));
  }
  if (!check.remark.empty()) {
    check.state = Output::unchecked;
    return {check};
  }
  return {
      {.state = Output::close,
       .error = worst.error(),
       .remark =
           node_error > k_fp32_error
               ? fmt::format(
                     "The precision changed: {} differs by up to {}, so about {:.0f} bits agree",
                     worst_node->name(), format_percent(std::sqrt(node_error)),
                     -std::log2(node_error) / 2)
               : "",
       .is_by_operation = true}};
}

}  // namespace ablab::ggml
