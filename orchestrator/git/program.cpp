#include "git/program.hpp"

namespace ablab::git {

Finished run_git(const Repository& repository, const Strings& arguments, const fs::path& folder,
                 Environment environment) {
  environment.merge(inherit({"PATH"}));
  environment.insert({{"GIT_DIR", repository.git_folder().string()},
                      {"GIT_CONFIG_NOSYSTEM", "1"},
                      {"GIT_TERMINAL_PROMPT", "0"}});
  Command command{.words = {"git"}, .environment = std::move(environment), .folder = folder};
  append(command.words, arguments);
  Finished finished = run(command);
  expect_room(folder);
  return finished;
}

}  // namespace ablab::git
