#pragma once

#include "platform/files.hpp"
#include "platform/system.hpp"
#include "support/test.hpp"

namespace ablab::test {

/// Compares `text` with a file of the repository. Set ABLAB_UPDATE_GOLDEN to accept it instead.
inline void check_golden(const std::string& path, const std::string& text) {
  const fs::path file = fs::path(ABLAB_SOURCE_DIR) / path;
  if (environment_value("ABLAB_UPDATE_GOLDEN")) {
    write_file(file, text);
  }
  CHECK(text == read_file(file));
}

}  // namespace ablab::test
