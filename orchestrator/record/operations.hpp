#pragma once

#include <array>
#include <cstdint>

#include "base/text.hpp"

namespace ablab {

/// The name of a pseudo-operation that holds the time in which no graph is computed.
inline constexpr const char* k_outside_graphs = "[between graphs]";

/// One kind of node in a ggml graph. Nodes that cannot be timed separately form one Operation.
struct Operation {
  using Shape = std::array<int64_t, 4>;

  /// ggml's names, such as MUL_MAT, with + between them.
  std::string names;
  /// Comma-separated ggml types: the first node's two leading inputs, then its result.
  std::string types;
  Shape shape{};
  Shape input_shape{};

  auto operator<=>(const Operation&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// The time that one operation takes per repetition, in the baseline and in another arm.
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
