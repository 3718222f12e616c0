#include "build/toolchain.hpp"

#include "base/hash.hpp"
#include "build/compiler_cache.hpp"
#include "exec/process.hpp"

namespace ablab::cmake {
namespace {

std::string identify_program(const std::string& name) {
  const auto path = find_program(name);
  return path ? path->string() + file_stamp(*path) : "";
}

/// The compilers on PATH that are wrapper scripts. Such a script can stay the same while the real
/// compiler behind it changes.
std::map<std::string, Compiler> wrapper_scripts() {
  Strings names = compiler_names();
  append(names, transformed(inherit({"CC", "CXX"}), &Environment::value_type::second));
  std::map<std::string, Compiler> scripts;
  for (const std::string& name : names) {
    if (const auto path = find_program(name); path && !is_compiled(*path)) {
      scripts[name].path = *path;
    }
  }
  return scripts;
}

}  // namespace

Environment build_environment() {
  Environment environment = inherit(split_words(
      "PATH HOME CC CXX CUDACXX CUDAHOSTCXX HIPCXX CFLAGS CXXFLAGS CUDAFLAGS LDFLAGS CPATH "
      "C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH "
      "CMAKE_PREFIX_PATH CMAKE_TOOLCHAIN_FILE CONDA_PREFIX CUDA_PATH CUDA_HOME CUDAToolkit_ROOT "
      "HIP_PATH ROCM_PATH VULKAN_SDK MKLROOT ONEAPI_ROOT CPPFLAGS RUSTFLAGS CARGO_HOME "
      "RUSTUP_HOME RUSTUP_TOOLCHAIN GOROOT GOFLAGS GOAMD64 GOEXPERIMENT GOTOOLCHAIN GOMODCACHE "
      "CGO_ENABLED"));
  // Pass only Go's module cache, not all of GOPATH, which also holds the user's own code. A
  // sandboxed build is allowed to read every folder that these variables name.
  const std::string modules =
      environment_value("GOPATH").value_or(environment_value("HOME").value_or("") + "/go") +
      "/pkg/mod";
  if (std::error_code absent; fs::is_directory(modules, absent)) {
    environment.emplace("GOMODCACHE", modules);
  }
  return environment;
}

std::string tools_on_path(const Environment& environment, const Environment& options) {
  Strings names{"cmake", "ninja", "cc", "c++", "gcc", "g++", "ar", "ld"};
  for (const Environment* settings : {&environment, &options}) {
    for (const auto& [name, value] : *settings) {
      if (name == "CC" || name.ends_with("CXX") || name.ends_with("_COMPILER")) {
        names.push_back(value);
      }
    }
  }
  return hash_parts(transformed(names, identify_program));
}

std::string identify_commands(const Commands& commands) {
  Strings parts = transformed(compiler_names(), identify_program);
  for (const Strings& words : commands) {
    append(parts, {hash_parts(words), identify_program(words[0].starts_with('.') ? "" : words[0])});
    for (const std::string& word : split_words(join(words, " "))) {
      parts.push_back(word.starts_with('/') ? file_stamp(word) : "");
    }
  }
  return hash_parts(parts);
}

Strings compiler_names() {
  Strings names = split_words("cc c++ gcc g++ clang clang++ rustc");
  for (const auto& variable : inherit({"CC", "CXX"})) {
    if (variable.second.find_first_of(" /") == std::string::npos) {
      add_unique(names, variable.second);
    }
  }
  return names;
}

std::string installed_software() {
  Strings records{"/var/lib/dpkg/status", "/var/lib/rpm/rpmdb.sqlite", "/var/lib/pacman/local",
                  "/etc/ld.so.cache",     "/usr/local/include",        "/usr/local/lib"};
  if (const auto prefix = environment_value("CONDA_PREFIX")) {
    records.push_back(*prefix + "/conda-meta");
  }
  return hash_parts(transformed(records, file_stamp));
}

std::string toolchain_digest(const Project& project, Command command) {
  Strings parts;
  for (const auto& entry : project.compilers.empty() ? wrapper_scripts() : project.compilers) {
    const Compiler& compiler = entry.second;
    // Run the compiler, to see through any wrapper script. An unknown flag does no harm.
    const auto ask = [&](const std::string& flags) {
      command.argv = {compiler.path.string()};
      append(command.argv, split_words(flags));
      return run(command);
    };
    parts.push_back(identify_program(compiler.path.string()));
    if (parts.back().empty()) {
      continue;
    }
    parts.push_back(ask("--version").out);
    // -### prints the commands that the compiler would run, including flags that a wrapper adds.
    parts.push_back(replace_all(ask("-### -pipe -c -x c /dev/null -o /dev/null").err,
                                fs::canonical(command.folder).string(), ""));
    for (const std::string helper :
         {has_text(entry.first, "X") || has_text(entry.first, "+") ? "cc1plus" : "cc1", "as",
          "ld"}) {
      parts.push_back(identify_program(trim(ask("-print-prog-name=" + helper).out)));
    }
  }
  return hash_parts(parts);
}

}  // namespace ablab::cmake
