#include "build/build.hpp"

#include <fmt/format.h>

#include <set>

#include "base/hash.hpp"
#include "build/toolchain.hpp"
#include "git/trees.hpp"
#include "git/worktree.hpp"
#include "platform/machine.hpp"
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

/// What -march=native means here.
std::string native_cpu() {
  static const std::string k_cpu = hash_parts({describe_machine().cpu, join(cpu_flags(), " ")});
  return k_cpu;
}

}  // namespace

Build::Build(BuildRequest request, const BuildCache& cache, Observer& observer)
    : m_request(std::move(request)),
      m_compiler_cache(cache.objects),
      m_environment(build_environment()),
      m_tree(git::without_paths(m_request.clone, m_request.clone.commit(m_request.commit).tree,
                                m_request.excluded)) {
  const std::string key = hash_parts(
      {m_tree, hash_parts(option_words(m_request.options)), whole_prelude(m_request),
       hash_parts(m_request.targets), native_cpu(), hash_parts(option_words(m_environment)),
       tools_on_path(m_environment, m_request.options), installed_software()});
  m_root = cache.builds / key.substr(0, 24);
  if (!load_if_current()) {
    observer.note(fmt::format("configuring '{}'", m_request.label));
    configure();
  }
}

bool Build::load_if_current() {
  const auto stamp = read_stamp(m_root / k_stamp_file);
  if (!stamp || !fs::exists(folder() / "build.ninja") || !are_unchanged(stamp->inputs) ||
      stamp->sources != stamp_sources(source()) || stamp->products != stamp_products(folder())) {
    return false;
  }
  try {
    m_project = read_project(folder());
  } catch (const std::exception&) {
    return false;
  }
  m_stamp = *stamp;
  return m_stamp.toolchain == toolchain_digest(m_project, command({}));
}

void Build::configure() {
  fs::remove_all(m_root);
  write_file(m_root / "prelude.cmake", whole_prelude(m_request));
  git::unpack(m_request.clone, m_request.commit, m_request.excluded, source());
  request_description(folder());

  Strings argv{"cmake", "-S", source().string(), "-B", folder().string(), "-G", "Ninja"};
  argv.push_back("-DCMAKE_PROJECT_INCLUDE_BEFORE=" + (m_root / "prelude.cmake").string());
  append(argv, option_words(m_request.options));
  const ProcessResult finished = run_logged("configuring", command(argv), {});

  m_project = read_project(folder());
  m_stamp = {.toolchain = toolchain_digest(m_project, command({})),
             .unused_options = unused_options(finished.err)};
  for (const fs::path& input : m_project.outside_inputs) {
    m_stamp.inputs[input.string()] = file_stamp(input);
  }
  write_stamp();
}

void Build::write_stamp() {
  m_stamp.sources = stamp_sources(source());
  m_stamp.products = stamp_products(folder());
  cmake::write_stamp(m_root / k_stamp_file, m_stamp);
}

Command Build::command(Strings argv) const {
  return {.argv = std::move(argv),
          .environment = m_environment,
          .folder = m_root,
          .executor = m_request.executor};
}

ProcessResult Build::run_logged(const std::string& action, Command command,
                                const LineHandler& on_line) const {
  const std::string file_names = hash_parts(git::list_files(m_request.clone, m_tree));
  command.timeout_s = m_request.timeout_s;
  command.environment.merge(compiler_cache_environment(
      m_compiler_cache, m_root,
      {m_stamp.toolchain + native_cpu(), hash_parts({file_names, installed_software()})}));
  command.environment.merge(inherit({"TMPDIR"}));
  // Otherwise git would find a repository that the cache happens to be in.
  command.environment["GIT_CEILING_DIRECTORIES"] = m_root.parent_path().string();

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
    const OperationError error =
        child_error(fmt::format("{} '{}'", action, m_request.label),
                    finished.failure + (finished.timed_out ? " (build.timeout)" : ""), command,
                    finished, m_request.log);
    if (is_disk_full(error) || finished.timed_out) {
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

CacheUse Build::compile(const Strings& more_targets, Observer& observer) {
  m_stamp = read_stamp(m_root / k_stamp_file).value_or(m_stamp);
  if (has_built(more_targets)) {
    return {};
  }
  // A build that does not finish has no record of what it read, and starts again from ccache.
  fs::remove(m_root / k_stamp_file);

  const Strings targets = with_own_targets(more_targets);
  Command command = ninja({"--"});
  append(command.argv, targets);
  const double start_s = now_s();
  const auto show_progress = [&](Stream /*stream*/, std::string_view line) {
    const Strings step = search(std::string(line), R"(\A\[([1-9]\d*)/(\d+)\] )");
    if (!step.empty()) {
      observer.progress(
          fmt::format("building '{}': step {} of {}", m_request.label, step[1], step[2]),
          (now_s() - start_s) * (std::stod(step[2]) / std::stod(step[1]) - 1));
    }
  };
  take_cache_use(m_root);
  run_logged("building", command, show_progress);

  stamp_outside_inputs();
  append(m_stamp.built_targets, targets);
  // After a power cut, a file can have its size and date and not its content.
  flush_file_system(m_root);
  write_stamp();
  return take_cache_use(m_root);
}

Command Build::ninja(const Strings& arguments) const {
  Strings argv{m_project.cache.at("CMAKE_MAKE_PROGRAM").value, "-C", folder().string()};
  append(argv, arguments);
  return command(argv);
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
    if (!is_inside(file, m_root)) {
      m_stamp.inputs[(folder() / path).string()] = file_stamp(folder() / path);
    }
  }
}

}  // namespace ablab::cmake
