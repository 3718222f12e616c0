#include "git/program.hpp"

namespace ablab::git {

ProcessResult run_git(const fs::path& git_folder, const Strings& arguments, const fs::path& folder,
                      Environment environment) {
  environment.merge(inherit({"PATH"}));
  environment.insert({{"GIT_DIR", git_folder.string()},
                      {"GIT_CONFIG_NOSYSTEM", "1"},
                      {"GIT_TERMINAL_PROMPT", "0"}});
  Command command{.argv = {"git"},
                  .environment = std::move(environment),
                  .folder = folder,
                  .keeps_all_output = true};
  append(command.argv, arguments);
  return run(command);
}

}  // namespace ablab::git
