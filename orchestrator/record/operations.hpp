#pragma once

#include <array>
#include <cstdint>

#include "base/text.hpp"

namespace ablab {

/// The name of a pseudo-operation that holds the time in which no graph is computed.
inline constexpr const char* k_outside_graphs = "[between graphs]";

/// A kind of node in a graph, or of several nodes that can only be timed together.
struct Operation {
  using Shape = std::array<int64_t, 4>;

  /// ggml's names, such as MUL_MAT, with + between them.
  std::string names;
  /// The types of the first node's first two inputs and of its result, separated by commas.
  std::string types;
  Shape shape{};
  Shape input_shape{};

  auto operator<=>(const Operation&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// The same work in two arms, and the time that each spent on it in a repetition.
struct OperationTime {
  Operation operation;
  double baseline_s = 0;
  double time_s = 0;
};

/// All that a launch computed in its counted repetitions, in order.
struct Trace {
  struct Span {
    /// An index into `operations`.
    size_t operation = 0;
    double time_s = 0;
  };

  std::vector<Operation> operations;
  std::vector<Span> spans;
};

}  // namespace ablab
