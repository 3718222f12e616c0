#include "build/build.hpp"

#include <fmt/format.h>

#include <set>

#include "base/hash.hpp"
#include "build/toolchain.hpp"
#include "git/worktree.hpp"
#include "record/names.hpp"

namespace ablab::cmake {
namespace {

constexpr const char* k_stamp_file = "stamp.json";
constexpr size_t k_max_logged_bytes = size_t{32} << 20U;

constexpr const char* k_prelude = R"(include_guard(GLOBAL)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-ffile-prefix-map=${CMAKE_SOURCE_DIR}=../source>"
  "$<$<COMPILE_LANGUAGE:C,CXX>:-ffile-prefix-map=${CMAKE_BINARY_DIR}=.>")
)";

std::string whole_prelude(const BuildRequest& request) {
  return k_prelude + compiler_cache_prelude() + request.prelude;
}

/// The file API does not tell this.
Strings unused_options(const std::string& console) {
  const Strings block = search(console, R"(were not used by the project:\s*\n((?: +\S+\n)+))");
  return block.empty() ? Strings{} : split_words(block[1]);
}

}  // namespace

Build::Build(BuildRequest request, const fs::path& builds, CompilerCache compiler_cache,
             Observer& observer)
    : m_request(std::move(request)),
      m_compiler_cache(std::move(compiler_cache)),
      m_observer(observer),
      m_environment(build_environment()) {
  const std::string key = hash_parts(
      {m_request.tree, hash_parts(option_words(m_request.options)), whole_prelude(m_request),
       hash_parts(m_request.targets), m_request.cpu, hash_parts(option_words(m_environment)),
       tools_on_path(m_environment, m_request.options), installed_software()});
  m_root = builds / key.substr(0, 24);
  if (!load_if_current()) {
    configure();
  }
  link_source();
}

bool Build::load_if_current() {
  const auto stamp = read_stamp(m_root / k_stamp_file);
  if (!stamp || !are_unchanged(stamp->inputs) || !are_unchanged(stamp->products)) {
    return false;
  }
  // A project that resolves the link is tied to the worktree that it was configured in.
  const auto rules = try_read_file(folder() / "build.ninja");
  if (!rules || (stamp->worktree != m_request.worktree && has_text(*rules, stamp->worktree))) {
    return false;
  }
  try {
    m_project = read_project(folder());
  } catch (const std::exception&) {
    return false;
  }
  m_stamp = *stamp;
  m_stamp.worktree = m_request.worktree.string();
  return m_stamp.toolchain == toolchain_digest(m_project, m_environment);
}

void Build::link_source() const {
  fs::remove(m_root / "source");
  fs::create_directory_symlink(m_request.worktree, m_root / "source");
  write_stamp(m_root / k_stamp_file, m_stamp);
}

void Build::configure() {
  m_observer.note(fmt::format("configuring '{}'", m_request.arm));
  fs::remove_all(m_root);
  write_file(m_root / "prelude.cmake", whole_prelude(m_request));
  fs::create_directory_symlink(m_request.worktree, m_root / "source");
  request_description(folder());

  Strings argv{"cmake",
               "-S",
               (m_root / "source").string(),
               "-B",
               folder().string(),
               "-G",
               "Ninja",
               "-DCMAKE_PROJECT_INCLUDE_BEFORE=" + (m_root / "prelude.cmake").string()};
  append(argv, option_words(m_request.options));
  const ProcessResult finished = run_step("configuring", argv, {});

  m_project = read_project(folder());
  m_stamp = {.toolchain = toolchain_digest(m_project, m_environment),
             .worktree = m_request.worktree.string(),
             .unused_options = unused_options(finished.err)};
  for (const fs::path& input : m_project.outside_inputs) {
    m_stamp.inputs[input.string()] = file_stamp(input);
  }
}

ProcessResult Build::run_step(const std::string& step, Strings argv,
                              const LineHandler& on_line) const {
  Command command{.argv = std::move(argv),
                  .environment = m_environment,
                  .folder = m_root,
                  .timeout_s = m_request.timeout_s};
  command.environment.merge(
      compiler_cache_environment(m_compiler_cache, m_root,
                                 {m_stamp.toolchain + m_request.cpu,
                                  hash_parts({m_request.file_names, installed_software()})}));
  command.environment.merge(inherit({"TMPDIR"}));
  // Or git would find the repository that the working folder or the cache happens to be in.
  command.environment["GIT_CEILING_DIRECTORIES"] = fmt::format(
      "{}:{}", m_request.worktree.parent_path().string(), m_root.parent_path().string());

  const git::HiddenHistory hidden(m_request.worktree);
  append_file(m_request.log, fmt::format("$ {}\n", shell_words(command.argv)));
  size_t logged_bytes = 0;
  ProcessResult finished = run(command, [&](Stream stream, std::string_view line) {
    if ((logged_bytes += line.size() + 1) < k_max_logged_bytes) {
      append_file(m_request.log, fmt::format("{}\n", line));
    }
    if (on_line) {
      on_line(stream, line);
    }
  });
  expect_room(m_root);
  if (!finished.ok()) {
    const bool is_full = is_disk_full(finished.out + finished.err);
    const std::string cause =
        is_full ? "No space left on device"
                : finished.failure + (finished.timed_out ? " (build.timeout)" : "");
    const OperationError error = child_error(fmt::format("{} '{}'", step, m_request.arm), cause,
                                             command, finished, m_request.log);
    if (is_full || finished.timed_out) {
      throw OperationError(error);
    }
    throw BuildError(error.what());
  }
  return finished;
}

Strings Build::with_own_targets(const Strings& more_targets) const {
  Strings targets = m_request.targets.empty() ? Strings{"all"} : m_request.targets;
  append(targets, more_targets);
  return targets;
}

std::vector<const Target*> Build::needed_targets(const Strings& more_targets) const {
  return m_project.needed_by(with_own_targets(more_targets));
}

bool Build::has_built(const Strings& more_targets) const {
  // Another arm may share this folder, and have built it since this object was made.
  const Strings built = read_stamp(m_root / k_stamp_file).value_or(Stamp{}).built_targets;
  return std::ranges::all_of(with_own_targets(more_targets),
                             [&](const std::string& target) { return contains(built, target); });
}

CacheUse Build::compile(const Strings& more_targets) {
  m_stamp = read_stamp(m_root / k_stamp_file).value_or(m_stamp);
  if (has_built(more_targets)) {
    return {};
  }
  m_stamp.worktree = m_request.worktree.string();
  link_source();
  // A build that does not finish has no record of what it read, and starts again from ccache.
  fs::remove(m_root / k_stamp_file);

  const Strings targets = with_own_targets(more_targets);
  Strings argv = ninja({"--"});
  append(argv, targets);
  const double start_s = now_s();
  const auto show_progress = [&](Stream /*stream*/, std::string_view line) {
    const Strings step = search(std::string(line), R"(\A\[([1-9]\d*)/(\d+)\] )");
    if (!step.empty()) {
      m_observer.progress(
          fmt::format("building '{}': step {} of {}", m_request.arm, step[1], step[2]),
          (now_s() - start_s) * (std::stod(step[2]) / std::stod(step[1]) - 1));
    }
  };
  take_cache_use(m_root);
  run_step("building", argv, show_progress);

  stamp_outside_inputs();
  append(m_stamp.built_targets, targets);
  m_stamp.products = stamp_products(folder());
  // After a power cut, a file can have its size and date and not its content.
  for (const auto& product : m_stamp.products) {
    flush_to_disk(product.first);
  }
  write_stamp(m_root / k_stamp_file, m_stamp);
  return take_cache_use(m_root);
}

Strings Build::ninja(const Strings& arguments) const {
  Strings argv{m_project.cache.at("CMAKE_MAKE_PROGRAM").value, "-C", folder().string()};
  append(argv, arguments);
  return argv;
}

void Build::for_each_dependency(
    const std::function<void(const std::string& object, std::string_view path)>& visit) const {
  std::string object;
  output_of(ninja({"-t", "deps"}), [&](Stream /*stream*/, std::string_view line) {
    if (line.starts_with("    ")) {
      visit(object, line.substr(4));
    } else {
      object = line.substr(0, line.find(": #deps"));
    }
  });
}

void Build::stamp_outside_inputs() {
  std::set<std::string> paths;
  for_each_dependency(
      [&](const std::string& /*object*/, std::string_view path) { paths.emplace(path); });
  for (const Target& target : m_project.targets) {
    paths.merge(files_named_by_flags(target, m_environment));
  }
  for (const std::string& path : paths) {
    const fs::path file = (folder() / path).lexically_normal();
    if (!is_inside(file, m_root) && !is_inside(file, m_request.worktree)) {
      m_stamp.inputs[(folder() / path).string()] = file_stamp(folder() / path);
    }
  }
}

}  // namespace ablab::cmake
