#include "ggml/staged_program.hpp"

#include <fmt/format.h>

#include <fstream>

#include "exec/libraries.hpp"

namespace ablab::ggml {
namespace {

bool is_script(const fs::path& program) {
  return std::ifstream(program).get() == '#';
}

}  // namespace

StagedProgram::StagedProgram(const Variant& variant, fs::path program,
                             const std::vector<fs::path>& modules)
    : m_variant(variant),
      m_program(std::move(program)),
      m_in_place(!variant.build && modules.empty()) {
  add_libraries_of(m_program);
  for (const fs::path& module : modules) {
    m_modules.push_back(module.filename().string());
    m_own[m_modules.back()] = module;
    add_libraries_of(module);
  }
}

Command StagedProgram::with_library_folder(const fs::path& folder) const {
  Command command = m_variant.command();
  std::string& path = command.environment["LD_LIBRARY_PATH"];
  path = folder.string() + (path.empty() ? "" : ":" + path);
  return command;
}

void StagedProgram::add_libraries_of(const fs::path& file) {
  // A package keeps its libraries in ../lib.
  const fs::path home =
      m_variant.build ? m_variant.folder() : m_program.parent_path().parent_path();
  for (const auto& [name, path] :
       linked_libraries(file, with_library_folder(m_program.parent_path()))) {
    if (path.empty() && m_own.contains(name)) {
      continue;
    }
    if (path.empty()) {
      throw OperationError(fmt::format(
          "{} of '{}' needs the library {}, which was not found. Install it, or give its folder "
          "as LD_LIBRARY_PATH in bench.env or the side's env.",
          file.filename().string(), m_variant.arm.name, name));
    }
    const bool is_llama = name.starts_with("libggml") || name.starts_with("libllama");
    if (is_inside(path, home)) {
      (is_llama || m_variant.build ? m_own : m_linked).try_emplace(name, path);
    } else if (is_llama && !m_own.contains(name)) {
      refuse(fmt::format("takes {} from {}, which is not its own", name, path.string()));
    }
  }
}

void StagedProgram::refuse(const std::string& finding) const {
  throw Refusal(
      fmt::format("'{}' {}, so it would not measure what it claims. Check the side's env, "
                  "and options that set GGML_BACKEND_DIR or an RPATH.",
                  m_variant.arm.name, finding));
}

Command StagedProgram::set_up(const fs::path& folder, const Strings& arguments) const {
  const fs::path program = m_in_place ? m_program : folder / m_program.filename();
  if (!m_in_place) {
    fs::copy_file(m_program, program);
    for (const auto& [name, path] : m_own) {
      if (contains(m_modules, name) && !name.starts_with("libggml-cpu")) {
        // Symlink a GPU module: it is huge, and its place in host memory hardly affects speed.
        fs::create_symlink(path, folder / name);
      } else {
        fs::copy_file(path, folder / name);
      }
    }
    for (const auto& [name, path] : m_linked) {
      fs::create_symlink(path, folder / name);
    }
  }
  Command command = with_library_folder(program.parent_path());
  command.argv = {program.string()};
  append(command.argv, arguments);
  command.folder = folder;
  command.allow_writing(folder);
  command.environment.merge(loader_trace_environment(folder));
  // A failed assertion would otherwise start a debugger that writes to stdout.
  command.environment["GGML_NO_BACKTRACE"] = "1";
  return command;
}

void StagedProgram::verify(const fs::path& folder, const std::string& stderr_text) const {
  std::vector<fs::path> loaded = traced_libraries(folder);
  if (const auto module = announced_module(stderr_text)) {
    loaded.push_back((folder / *module).lexically_normal());
  }
  for (const auto& [name, path] : m_own) {
    if (!contains(loaded, m_in_place ? path : folder / name)) {
      refuse(fmt::format("did not load its own {}", name));
    }
  }
  for (const fs::path& path : loaded) {
    const std::string name = path.filename().string();
    const bool foreign = m_in_place ? !is_inside(path, m_program.parent_path().parent_path())
                                    : path.parent_path() != folder;
    if (name.starts_with("libggml-cpu") && foreign) {
      refuse(fmt::format("loaded the CPU module {}, which was not staged", path.string()));
    }
  }
}

NamedFiles StagedProgram::loaded_files(const fs::path& folder) const {
  // What a wrapper script reads cannot be traced, so count every file in its folder.
  NamedFiles files = is_script(m_program) ? files_below(m_program.parent_path(), "") : m_own;
  files[m_program.filename().string()] = m_program;
  for (const fs::path& path : traced_libraries(folder)) {
    files.try_emplace(path.filename().string(), fs::canonical(path));
  }
  return files;
}

std::optional<fs::path> announced_module(const std::string& stderr_text) {
  const Strings line = search(stderr_text, R"(loaded CPU backend from (.*)$)");
  return line.empty() ? std::nullopt : std::optional<fs::path>(line[1]);
}

}  // namespace ablab::ggml
