#include "build/build.hpp"

#include <fmt/format.h>

#include <set>

#include "base/hash.hpp"
#include "build/cargo.hpp"
#include "build/in_tree.hpp"
#include "build/toolchain.hpp"
#include "git/trees.hpp"
#include "git/worktree.hpp"
#include "platform/machine.hpp"
#include "record/names.hpp"

namespace ablab::cmake {
namespace {

constexpr const char* k_stamp_file = "stamp.json";
/// The fixed date of all sources and builds, so that a compiled-in date cannot differ between arms.
/// It reaches the compiler as SOURCE_DATE_EPOCH, which Clang before 16 ignores.
constexpr int64_t k_build_epoch_s = 946684800;
constexpr size_t k_max_logged_bytes = size_t{32} << 20U;

/// CMake code that keeps the build's paths out of the binaries. nvcc needs extra flags, or it would
/// put its temporary file names, the source's full path and its process id into symbol names.
constexpr const char* k_prelude = R"(include_guard(GLOBAL)
get_filename_component(ablab_source "${CMAKE_BINARY_DIR}/../source" ABSOLUTE)
set(ablab_nvcc "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:$<CUDA_COMPILER_VERSION>>")
set(ablab_path --orig_src_path_name=source)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX,CUDA,HIP>:-ffile-prefix-map=${ablab_source}=../source>"
  "$<$<COMPILE_LANGUAGE:C,CXX,CUDA,HIP>:-ffile-prefix-map=${CMAKE_BINARY_DIR}=.>"
  "$<$<VERSION_GREATER_EQUAL:${ablab_nvcc},12>:-objtemp;-Xcudafe=${ablab_path};-Xcicc=${ablab_path}>"
  "$<$<VERSION_GREATER_EQUAL:${ablab_nvcc},13>:--frandom-seed=1>")
)";

std::string whole_prelude(const BuildRequest& request) {
  return k_prelude + compiler_cache_prelude() + request.prelude;
}

/// Reads the unused -D options from CMake's output, since its file API does not report them.
Strings unused_options(const std::string& console) {
  const Strings block = search(console, R"(were not used by the project:\s*\n((?: +\S+\n)+))");
  return block.empty() ? Strings{} : split_words(block[1]);
}

/// A digest of this machine's CPU, which determines what -march=native means.
std::string native_cpu() {
  static const std::string k_cpu = hash_parts({describe_machine().cpu, join(cpu_flags(), " ")});
  return k_cpu;
}

}  // namespace

Build::Build(BuildRequest request, const fs::path& cache, std::string batch)
    : m_request(std::move(request)),
      m_batch(std::move(batch)),
      m_environment(build_environment()),
      m_tree(git::without_paths(m_request.clone, m_request.clone.commit(m_request.commit).tree,
                                m_request.excluded)) {
  Strings key{m_tree,
              hash_parts(option_words(m_request.options)),
              whole_prelude(m_request),
              hash_parts(m_request.targets),
              native_cpu(),
              hash_parts(option_words(m_environment)),
              tools_on_path(m_environment, m_request.options),
              installed_software(),
              m_request.tags ? hash_parts(*m_request.tags) : ""};
  append(key, transformed(m_request.lfs_files, &NamedFiles::value_type::first));
  key.push_back(m_request.directory);
  key.push_back(is_in_tree() ? identify_commands(m_request.commands) : "");
  // Keep sandboxed builds apart in the cache, since their programs must never run unsandboxed.
  key.emplace_back(m_request.sandbox ? "sandboxed" : "");
  m_root = cache / hash_parts(key).substr(0, 24);
  if (m_request.sandbox) {
    m_request.sandbox->tree = m_root;
  }
}

std::vector<Build> Build::open_together(const std::vector<BuildRequest>& requests,
                                        const fs::path& cache, const Batch& batch,
                                        Observer& observer) {
  std::vector<Build> builds;
  std::vector<Strings> histories;
  for (const BuildRequest& request : requests) {
    Build& build = builds.emplace_back(Build(request, cache, batch.id));
    histories.push_back(build.load_if_current() ? build.m_stamp.history : Strings{});
  }
  const bool are_twins = std::ranges::all_of(
      histories, [&](const Strings& history) { return history == histories[0]; });
  const auto is_fresh = [&](const std::string& event) {
    return event.starts_with(batch.fresh_prefix);
  };
  std::vector<Build*> stale;
  std::vector<Build*> configuring;
  std::vector<LoggedCommand> jobs;
  for (size_t index = 0; index < builds.size(); ++index) {
    Build& build = builds[index];
    const bool is_usable =
        !histories[index].empty() && (are_twins || std::ranges::all_of(histories[index], is_fresh));
    if (!is_usable && std::ranges::count(stale, build.root(), &Build::root) == 0) {
      stale.push_back(&build);
      build.m_stamp = {};
      build.unpack();
      if (build.is_in_tree()) {
        build.finish_configuring({});
        continue;
      }
      observer.note(fmt::format("configuring '{}'", build.m_request.label));
      const Command command = build.configuring_command();
      configuring.push_back(&build);
      jobs.push_back({command, build.logger(command)});
    }
  }
  // Configure the builds in parallel, since CMake uses only one CPU.
  const std::vector<ProcessResult> results = run_side_by_side(jobs);
  for (size_t index = 0; index < configuring.size(); ++index) {
    configuring[index]->expect_success("configuring", jobs[index].command, results[index]);
    configuring[index]->finish_configuring(results[index]);
  }
  for (Build& build : builds) {
    const auto made = std::ranges::find(stale, build.root(), &Build::root);
    if (made != stale.end() && *made != &build) {
      build.m_project = (*made)->m_project;
      build.m_stamp = (*made)->m_stamp;
    }
  }
  return builds;
}

bool Build::load_if_current() {
  const auto stamp = read_stamp(m_root / k_stamp_file);
  if (!stamp || !fs::exists(is_in_tree() ? source() : folder() / "build.ninja") ||
      !are_unchanged(stamp->inputs) || stamp->sources != stamp_sources(source()) ||
      stamp->products != stamp_products(folder())) {
    return false;
  }
  try {
    m_project = describe();
  } catch (const std::exception&) {
    return false;
  }
  m_stamp = *stamp;
  return m_stamp.toolchain == toolchain_digest(m_project, command({}));
}

Project Build::describe() const {
  Project project = is_in_tree() ? Project{} : read_project(folder());
  for (Target& target : project.targets) {
    target.artifact = target.artifact.lexically_normal();
    expect_own_product(target.artifact);
  }
  return project;
}

/// Throws if the build output `file` lies outside the build's folder, where other builds could
/// overwrite it. This also stops an untrusted build from naming a private file as its output.
void Build::expect_own_product(const fs::path& file) const {
  if (!file.empty() && !is_inside(file, m_root) && !is_inside(file, fs::canonical(m_root))) {
    throw BuildError(printable(fmt::format(
        "'{}' would build {}, which is outside its {}. Read its build files, and choose another "
        "folder by build.cmake or build.run.",
        m_request.label, file.string(), m_request.sandbox ? "sandbox" : "own folder")));
  }
}

void Build::unpack() const {
  fs::remove_all(m_root);
  git::unpack(m_request.clone, m_request.commit, m_request.excluded, source());
  for (const auto& [path, content] : m_request.lfs_files) {
    const fs::perms mode = fs::status(source() / path).permissions();
    fs::copy_file(content, source() / path, fs::copy_options::overwrite_existing);
    fs::permissions(source() / path, mode);
  }
  // Remove build/ or target/ if it is a symlink to a folder outside the tree. Otherwise this build
  // would overwrite the output of the user's own builds.
  for (const char* name : {"build", "target"}) {
    const fs::path products = source() / m_request.directory / name;
    if (std::error_code loops;
        fs::is_symlink(products) &&
        is_inside(fs::weakly_canonical(products.parent_path(), loops), fs::canonical(source())) &&
        !is_inside(products.parent_path() / fs::read_symlink(products), source())) {
      fs::remove(products);
    }
  }
  set_file_times(source(), k_build_epoch_s);
  if (m_request.tags) {
    git::Repository::create_placeholder(source(), *m_request.tags);
  }
}

Command Build::configuring_command() const {
  write_file(m_root / "prelude.cmake", whole_prelude(m_request));
  request_description(folder());
  Strings argv{"cmake", "-S",   (source() / m_request.directory).string(), "-B", folder().string(),
               "-G",    "Ninja"};
  argv.push_back("-DCMAKE_PROJECT_INCLUDE_BEFORE=" + (m_root / "prelude.cmake").string());
  append(argv, option_words(m_request.options));
  return working_command(argv);
}

void Build::finish_configuring(const ProcessResult& finished) {
  m_project = describe();
  m_stamp = {.history = {m_batch + " configured"},
             .toolchain = toolchain_digest(m_project, command({})),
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
  Command command{.argv = std::move(argv),
                  .environment = m_environment,
                  .folder = m_root,
                  .sandbox = m_request.sandbox};
  command.allow_writing(m_root);
  return command;
}

Command Build::working_command(Strings argv) const {
  Command working = command(std::move(argv));
  const std::string file_names = hash_parts(git::list_files(m_request.clone, m_tree));
  working.timeout_s = m_request.timeout_s;
  working.environment.merge(compiler_cache_environment(
      m_request.compiler_cache, m_root,
      {m_stamp.toolchain + native_cpu() +
           (is_in_tree() ? identify_commands({}) + tools_on_path(m_environment, {}) : ""),
       hash_parts({file_names, installed_software()})}));
  if (const CompilerCache& cache = m_request.compiler_cache; working.sandbox) {
    working.sandbox->show(cache.folder);
    working.allow_writing(cache.is_read_only ? "" : cache.folder);
  }
  working.environment.merge(cargo_environment(source(), source() / m_request.directory));
  working.environment.merge(inherit({"TMPDIR"}));
  working.environment["SOURCE_DATE_EPOCH"] = std::to_string(k_build_epoch_s);
  // Stop git from searching above the build, in case the cache lies inside another repository.
  working.environment["GIT_CEILING_DIRECTORIES"] = m_root.parent_path().string();
  return working;
}

LineHandler Build::logger(const Command& command, const LineHandler& on_line) const {
  append_file(m_request.log, fmt::format("$ {}\n", shell_words(command.argv)));
  return [log = m_request.log, on_line, logged_bytes = size_t{0}](Stream stream,
                                                                  std::string_view line) mutable {
    if ((logged_bytes += line.size() + 1) < k_max_logged_bytes) {
      append_file(log, fmt::format("{}\n", line));
    }
    if (on_line) {
      on_line(stream, line);
    }
  };
}

void Build::expect_success(const std::string& action, const Command& command,
                           const ProcessResult& finished) const {
  expect_room(m_root);
  if (finished.ok()) {
    return;
  }
  const OperationError error =
      child_error(fmt::format("{} '{}'", action, m_request.label),
                  finished.failure + (finished.timed_out ? " (build.timeout)" : ""), command,
                  finished, m_request.log);
  if (is_disk_full(error) || finished.timed_out) {
    throw OperationError(error);
  }
  throw BuildError(error.what() +
                   std::string(is_in_tree()
                                   ? "\nThat ran in a clean copy of the repository's files. Mend "
                                     "the sources, or set build.run or build.directory."
                                   : ""));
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
  // Read the stamp afresh: another arm may share this folder and have built the targets already.
  const Strings built = read_stamp(m_root / k_stamp_file).value_or(Stamp{}).built_targets;
  return std::ranges::all_of(with_own_targets(more_targets),
                             [&](const std::string& target) { return contains(built, target); });
}

CacheUse Build::compile(const Strings& more_targets, Observer& observer) {
  m_stamp = read_stamp(m_root / k_stamp_file).value_or(m_stamp);
  if (has_built(more_targets)) {
    return {};
  }
  // The stamp marks the build as reusable. Remove it now, in case compiling is interrupted.
  fs::remove(m_root / k_stamp_file);

  const Strings targets = with_own_targets(more_targets);
  take_cache_use(m_root);
  if (is_in_tree()) {
    build_in_tree();
  } else {
    run_ninja(targets, observer);
  }
  m_stamp.history.push_back(m_batch + " compiled");
  append(m_stamp.built_targets, targets);
  // Flush first. Otherwise a power cut could leave a valid stamp beside files that lost their data.
  flush_file_system(m_root);
  write_stamp();
  return take_cache_use(m_root);
}

void Build::run_ninja(const Strings& targets, Observer& observer) {
  Command command = working_command(ninja({"--"}).argv);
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
  expect_success("building", command, run(command, logger(command, show_progress)));
  const ObjectsBySource dependencies = read_dependencies();
  // ccache misses changes to files read by .include or .incbin. Recompile such objects without it.
  if (const Strings objects = objects_with_assembler_inputs(dependencies, folder());
      !objects.empty()) {
    for (const std::string& object : objects) {
      fs::remove(folder() / object);
    }
    command.environment["CCACHE_DISABLE"] = "1";
    expect_success("building", command, run(command, logger(command, show_progress)));
  }
  stamp_outside_inputs(dependencies);
}

void Build::accept_touched(const std::vector<fs::path>& files) {
  auto stamp = files.empty() ? std::nullopt : read_stamp(m_root / k_stamp_file);
  if (!stamp) {
    return;
  }
  for (FileStamps* stamps : {&stamp->sources, &stamp->products}) {
    for (auto& [path, value] : *stamps) {
      // Compare files rather than paths, since Cargo hard-links each program under two names.
      const auto is_it = [&, name = path](const fs::path& file) {
        std::error_code absent;
        return fs::equivalent(file, name, absent);
      };
      if (std::ranges::any_of(files, is_it)) {
        value = file_stamp(path);
      }
    }
  }
  cmake::write_stamp(m_root / k_stamp_file, *stamp);
}

Command Build::ninja(const Strings& arguments) const {
  Strings argv{m_project.cache.at("CMAKE_MAKE_PROGRAM").value, "-C", folder().string()};
  append(argv, arguments);
  return command(argv);
}

ObjectsBySource Build::read_dependencies() const {
  ObjectsBySource dependencies;
  Command listing = ninja({"-t", "deps"});
  listing.keeps_all_output = true;
  std::string object;
  for (const std::string& line : split(output_of(listing), '\n')) {
    if (line.starts_with("    ")) {
      dependencies[line.substr(4)].insert(object);
    } else {
      object = line.substr(0, line.find(": #deps"));
    }
  }
  return dependencies;
}

void Build::stamp_outside_inputs(const ObjectsBySource& dependencies) {
  std::set<std::string> paths;
  for (const auto& file : dependencies) {
    paths.insert(file.first);
  }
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
