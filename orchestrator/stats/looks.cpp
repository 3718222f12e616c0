#include "stats/looks.hpp"

#include <bit>

namespace ablab {

Look look_at(size_t pairs, size_t min_pairs) {
  size_t count = min_pairs;
  double index = 0;
  while (count < pairs) {
    ++index;
    const size_t power = std::bit_floor(count);
    count = count < power + power / 2 ? power + power / 2 : 2 * power;
  }
  // The shares sum to 1, as they are (3/3 - 3/4) + (3/4 - 3/5) + ...
  return {count, 3 / ((index + 3) * (index + 4))};
}

}  // namespace ablab
