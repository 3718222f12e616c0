#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

namespace ablab {

/// A SplitMix64 generator. A seed must give the same launch order and synthetic model everywhere.
/// <random> cannot promise that, as its distributions differ between standard libraries.
class Random {
public:
  explicit Random(uint64_t seed) : m_state(seed) {}

  uint64_t next() {
    uint64_t bits = m_state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  }

  /// In [0, 1).
  double uniform() { return static_cast<double>(next() >> 11U) * 0x1p-53; }

  /// An independent generator, derived from this one's state and the number `purpose`.
  Random branch(uint64_t purpose) const {
    return Random(Random(m_state).next() ^ Random(~purpose).next());
  }

  std::vector<size_t> permutation(size_t size) {
    std::vector<size_t> order(size);
    std::iota(order.begin(), order.end(), size_t{0});
    for (size_t left = size; left > 1; --left) {
      std::swap(order[left - 1], order[next() % left]);
    }
    return order;
  }

private:
  uint64_t m_state;
};

}  // namespace ablab
