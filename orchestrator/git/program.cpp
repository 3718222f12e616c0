#include "git/program.hpp"

namespace ablab::git {

ProcessResult run_git(const Repository& repository, const Strings& arguments,
                      const fs::path& folder, Environment environment) {
  environment.merge(inherit({"PATH"}));
  environment.insert({{"GIT_DIR", repository.git_folder().string()},
                      {"GIT_CONFIG_NOSYSTEM", "1"},
                      {"GIT_TERMINAL_PROMPT", "0"}});
  Command command{.argv = {"git"}, .environment = std::move(environment), .folder = folder};
  append(command.argv, arguments);
  ProcessResult finished = run(command);
  expect_room(folder);
  return finished;
}

}  // namespace ablab::git
