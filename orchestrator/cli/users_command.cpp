// Turns the command after "--", and the project's .ablab.yaml, into the keys of an experiment.
#include <fmt/format.h>

#include <span>

#include "build/compiler_cache.hpp"
#include "cli/commands.hpp"
#include "git/working_copy.hpp"
#include "jobs/project_file.hpp"
#include "pipeline/sandboxing.hpp"

namespace ablab::cli {
namespace {

/// The top of the current checkout. The current folder if there is no checkout or --url is given.
fs::path checkout_folder(const Arguments& arguments) {
  const auto checkout = git::find_checkout(fs::current_path());
  return checkout && arguments.url.empty() ? checkout->work_folder() : fs::current_path();
}

Node bench_of(const Arguments& arguments) {
  if (!arguments.requests.empty()) {
    throw InputError(
        "--request needs a server. End the command with -- llama-server and its flags.");
  }
  Node bench;
  if (!arguments.command.empty()) {
    bench.add("kind", Node::of_text("command"));
    bench.add("run", list_with(benchmark_command(arguments)));
    if (const std::string directory = benchmark_directory(arguments); !directory.empty()) {
      bench.add("directory", Node::of_quoted(directory));
    }
  }
  if (!arguments.models.empty()) {
    bench.add("model", list_with(arguments.models));
  }
  if (!arguments.perplexity.empty()) {
    bench.add("perplexity", Node::of_quoted(arguments.perplexity));
  }
  return bench;
}

}  // namespace

Strings benchmark_command(const Arguments& arguments) {
  Strings words = arguments.command;
  if (words.empty()) {
    return words;
  }
  // Point the program's path at {build}, or both arms would run the binary that the user built.
  const fs::path top = checkout_folder(arguments);
  const auto is_own_build = [&](const fs::path& file) {
    // Resolve symlinks, so that a virtual environment's python does not count as built here.
    return fs::exists(top / ".git") && find_program(file.string()) &&
           is_inside(fs::weakly_canonical(file), top) && is_compiled(file);
  };
  for (std::string& word : std::span(words).subspan(1)) {
    if (word.starts_with('/') && is_own_build(word)) {
      word = "./" + fs::path(word).lexically_relative(fs::current_path()).string();
    }
  }
  if (const auto found = find_program(words[0]); found && is_own_build(*found)) {
    words[0] = fs::absolute(*found).string();
  }
  if (search(words[0], R"(\A(?![{~]).*/)").empty()) {
    return words;
  }
  const fs::path program = fs::absolute(words[0]).lexically_normal();
  const Strings of_cargo = search(words[0], R"(/(([^/]+-linux-[^/]+/)?release/.+))");
  if (fs::path(words[0]).is_relative() || is_own_build(program)) {
    words[0] = "{build}/" + program.lexically_relative(top).string();
  } else if (!of_cargo.empty() && (fs::exists(top / "Cargo.toml") || fs::exists("Cargo.toml"))) {
    words[0] = "{build}/target/" + of_cargo[1];
  }
  return words;
}

Options options_of_own_build(const Arguments& arguments) {
  const auto checkout = git::find_checkout(fs::current_path());
  if (!checkout || arguments.command.empty() || !arguments.url.empty()) {
    return {};
  }
  fs::path folder = fs::absolute(arguments.command[0]).lexically_normal().parent_path();
  while (folder.has_relative_path() && !fs::exists(folder / "CMakeCache.txt")) {
    folder = folder.parent_path();
  }
  const std::string cache = try_read_file(folder / "CMakeCache.txt").value_or("");
  // Copy only the options that the user changed. Fixing every option's value in both arms would
  // hide the effect of a commit that changes a default.
  const std::string declared =
      checkout->read(split_words(R"(grep -hiE ^\s*option\s*\( -- *CMakeLists.txt *.cmake)"));
  const auto is_on = [](const std::string& text) {
    return !search(text, R"((?i)\A(on|true|yes|1)\z)").empty();
  };
  Options options;
  for (const Strings& option :
       search_all(declared, R"((?i)\(\s*(\w+)\s+(?:"[^"\n]*"|\w+)\s*(\w*)\s*\))")) {
    const Strings cached = search(cache, fmt::format(R"(^{}:BOOL=(\w+))", option[1]));
    if (!cached.empty() && is_on(cached[1]) != is_on(option[2])) {
      options[option[1]] = cached[1];
    }
  }
  return options;
}

std::string benchmark_directory(const Arguments& arguments) {
  const fs::path folder = fs::current_path().lexically_relative(checkout_folder(arguments));
  return folder == "." ? "" : "{source}/" + folder.string();
}

Experiment parse_with_project(Node root, Node project, const Arguments& arguments,
                              Terminal& terminal, Arms arms) {
  // A command after "--" replaces the project's benchmark, so drop the project's `bench` keys.
  std::erase_if(project.items, [&](const Node& section) {
    return section.key == "bench" && !arguments.command.empty();
  });
  if (root.find("bench") == nullptr) {
    if (const Node bench = bench_of(arguments); bench.kind == Node::Kind::map) {
      root.add("bench", bench);
    }
  }
  if (const Options options = options_of_own_build(arguments);
      !options.empty() && root.find("releases") == nullptr) {
    Node build;
    build.add("cmake", map_with(options));
    root.add("build", build);
  }
  const auto parse = [&](const Node& defaults, const Arguments& given) {
    return parse_experiment(write_document(root), "the command line", fs::current_path(), given,
                            terminal, arms, defaults);
  };
  Experiment experiment = parse(project, arguments);
  experiment.own_paths.emplace_back(k_project_file);
  if (!project.items.empty()) {
    const std::vector<fs::path> in_use = named_paths(experiment);
    const std::vector<fs::path> users = named_paths(parse({}, {}));
    std::ranges::copy_if(
        named_paths(parse(project, {})), std::back_inserter(experiment.paths_named_by_project),
        [&](const fs::path& path) { return contains(in_use, path) && !contains(users, path); });
  }
  return experiment;
}

}  // namespace ablab::cli
