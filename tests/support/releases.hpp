#pragma once

#include "platform/system.hpp"
#include "support/test.hpp"

namespace ablab::test {

/// The bin folders of packaged llama.cpp releases, oldest first, from ABLAB_TEST_LLAMA. If there
/// are fewer than two, it marks the test as skipped and gives none.
inline Strings releases() {
  Strings folders = split(environment_value("ABLAB_TEST_LLAMA").value_or(""), ':');
  if (folders.size() < 2) {
    WARN("SKIPPED: ABLAB_TEST_LLAMA names fewer than two llama.cpp releases");
    folders.clear();
  }
  return folders;
}

}  // namespace ablab::test
