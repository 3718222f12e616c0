#include "support/sandbox.hpp"

#include <fmt/format.h>
#include <unistd.h>

namespace ablab::test {

Json Reply::json() const {
  Json parsed = Json::parse(out, nullptr, false);
  if (parsed.is_discarded()) {
    throw std::runtime_error(fmt::format("no JSON; exit {}\n{}\n{}", code, out, err));
  }
  return parsed;
}

std::vector<Json> Reply::rows() const {
  std::vector<Json> all = json().at("rows");
  std::erase_if(all, [](const Json& one) { return one.at("side"); });
  return all;
}

Json Reply::row(const std::string& tier) const {
  for (const Json& one : rows()) {
    if (one.at("tier") == tier) {
      return one;
    }
  }
  throw std::runtime_error(fmt::format("no row for {} in\n{}", tier, out));
}

std::string Reply::warning(const std::string& warning_code) const {
  std::string messages;
  const Json result = json();
  for (const Json& one : result.at("warnings")) {
    messages += one.at("code") == warning_code ? one.at("message").get<std::string>() + "\n" : "";
  }
  return messages;
}

Sandbox::Sandbox()
    : environment(inherit({"PATH"})), m_folder(fs::temp_directory_path() / "ablab-tests") {
  environment.insert({{"HOME", path("home").string()},
                      {"XDG_CACHE_HOME", path("cache").string()},
                      {"ABLAB_LOCK", path("lock").string()},
                      {"GIT_CONFIG_NOSYSTEM", "1"}});
  write("home/.gitconfig",
        "[user]\nname = Test\nemail = test@invalid\n[init]\ndefaultBranch = main\n");
}

fs::path Sandbox::path(const std::string& relative) const {
  return relative.empty() ? m_folder.path() : m_folder.path() / relative;
}

void Sandbox::write(const std::string& relative, const std::string& content) const {
  write_file(path(relative), content);
}

void Sandbox::write_script(const std::string& relative, const std::string& body) const {
  write(relative, fmt::format("#!/bin/bash\n{}\n", body));
  fs::permissions(path(relative), fs::perms::owner_exec, fs::perm_options::add);
}

std::string Sandbox::read(const std::string& relative) const {
  return read_file(path(relative));
}

void Sandbox::edit(const std::string& relative, const std::string& from,
                   const std::string& to) const {
  if (!has_text(read(relative), from)) {
    throw std::runtime_error(fmt::format("{} lacks '{}'", relative, from));
  }
  write(relative, replace_all(read(relative), from, to));
}

Command Sandbox::command(const Strings& words, const std::string& folder) const {
  return {.argv = words, .environment = environment, .folder = path(folder)};
}

Reply Sandbox::run_program(const Strings& words, const std::string& folder) const {
  const ProcessResult finished = run(command(words, folder));
  // A sanitizer's exit code looks like that of a failed step.
  if (!search(finished.err, "Sanitizer|: runtime error: ").empty()) {
    throw std::runtime_error(finished.err);
  }
  const Strings status = search(finished.failure, R"(exit status (\d+))");
  const int failure_code = status.empty() ? -1 : std::stoi(status[1]);
  return {finished.ok() ? 0 : failure_code, finished.out, finished.err};
}

Reply Sandbox::ablab(Strings words) const {
  words.insert(words.begin(), program.begin(), program.end());
  return run_program(words);
}

void Sandbox::become_ordinary_user() {
  constexpr int k_nobody = 65534;
  // The build folder may be closed to others.
  fs::copy_file(ABLAB_PROGRAM, path("ablab"), fs::copy_options::skip_existing);
  program = as_owner_of(path(), k_nobody);
  program.push_back(path("ablab").string());
}

Strings as_owner_of(const fs::path& folder, int user) {
  if (geteuid() != 0) {
    return {};
  }
  const std::string id = std::to_string(user);
  tool_output({"chown", "-R", fmt::format("{0}:{0}", id), folder.string()});
  return {"setpriv", "--reuid=" + id, "--regid=" + id, "--clear-groups"};
}

Reply Sandbox::run_yaml(const std::string& yaml, const Strings& more_words) const {
  write("e.yaml", yaml);
  Strings words{"run", "e.yaml", "--format", "json"};
  append(words, more_words);
  return ablab(words);
}

std::string Sandbox::last_result() const {
  std::string newest;
  for (std::error_code absent;
       const auto& entry : fs::directory_iterator(path("results"), absent)) {
    newest = std::max(newest, entry.path().filename().string());
  }
  return "results/" + newest;
}

std::string Sandbox::git(Strings words) const {
  words.insert(words.begin(), "git");
  const Reply reply = run_program(words, "upstream");
  if (reply.code != 0) {
    throw std::runtime_error(shell_words(words) + "\n" + reply.out + reply.err);
  }
  return trim(reply.out);
}

std::string Sandbox::commit(const std::string& message) const {
  git({"init", "-q"});
  git({"add", "-A"});
  git({"commit", "-q", "--allow-empty", "-m", message});
  return git({"rev-parse", "HEAD"});
}

void Sandbox::use_demo() const {
  fs::copy(ABLAB_SOURCE_DIR "/experiments/demo", path("upstream"));
  fs::copy(ABLAB_SOURCE_DIR "/patches/demo-f16c.patch", path("f16c.patch"));
  commit("Add the demo");
}

void Sandbox::fake_bench(const std::string& folder, const std::string& body) const {
  write_script(folder + "/llama-bench", fmt::format(R"(
while (($#)); do
  case $1 in
    --help) exit ;;
    -p) tokens=$2 ;;
    -r) repetitions=$2 ;;
  esac
  shift
done
((repetitions)) || exit 0
count=$(cat '{0}' 2>/dev/null || echo 0)
echo $((count + 1)) > '{0}'
ns=100000000
{1}
samples=${{first_ns:-$ns}}
for ((i = 1; i < repetitions; i++)); do samples+=", $ns"; done
echo "[{{\"n_prompt\": $tokens, \"n_gen\": 0, $extra \"samples_ns\": [$samples]}}]"
)",
                                                    path("launch-count").string(), body));
}

DemoTiers demo_tiers() {
  return kernel().architecture == "x86_64" ? DemoTiers{"sandybridge", "haswell"}
                                           : DemoTiers{"armv8.0_1", "armv8.2_2"};
}

bool eventually(const std::function<bool()>& condition) {
  for (const double deadline_s = now_s() + 60; now_s() < deadline_s; sleep_s(0.01)) {
    if (condition()) {
      return true;
    }
  }
  return false;
}

std::vector<int> processes_with(const std::string& text) {
  std::vector<int> ids;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const std::string id = entry.path().filename().string();
    if (is_digits(id) && has_text(try_read_file(entry.path() / "cmdline").value_or(""), text)) {
      ids.push_back(std::stoi(id));
    }
  }
  return ids;
}

}  // namespace ablab::test
