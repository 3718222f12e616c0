#pragma once

#include <string>

namespace CLI {
class App;
}

// Both are made from the parser's own description, so that neither can fall behind it.
namespace ablab::cli {

std::string man_page(const CLI::App& app);
/// For bash or zsh.
std::string completion_script(const CLI::App& app, const std::string& shell);

}  // namespace ablab::cli
