#include "bench/launch_traces.hpp"

#include <fmt/format.h>

#include "bench/command_keys.hpp"

namespace ablab {

void LaunchTraces::expect_repeatable(const Options& params) {
  if (!has_lasting_files(params)) {
    return;
  }
  const Variant* server = nullptr;
  const Variant* client = nullptr;
  for (const Variant& variant : m_setup.variants) {
    // Commands around a launch are there to restore what it uses up.
    if (CommandLaunch(m_setup, variant, params, m_daemons).has_steps_around()) {
      continue;
    }
    const bool connects = file_use(variant, params).connects;
    if (variant.arm.has_sources && m_daemons.has_program_in(variant.folder())) {
      server = &variant;
    } else if (connects) {
      client = &variant;
    }
  }
  if (server != nullptr && client != nullptr) {
    throw Refusal(fmt::format(
        "a server that was built for '{}' keeps running, and would answer for '{}' too. Give each "
        "side its own address with {{arm}}, or start and stop it in bench.prepare and "
        "bench.conclude.",
        server->arm.name, client->arm.name));
  }
}

std::string LaunchTraces::find_shared_file(const Options& params) {
  if (!has_lasting_files(params)) {
    return {};
  }
  for (const Variant& writer : m_setup.variants) {
    for (const Variant& user : m_setup.variants) {
      if (!file_use(user, params).is_complete) {
        return fmt::format("ablab could not see all files that '{}' uses", user.arm.name);
      }
      const fs::path file =
          &user == &writer ? "" : find_conflict(file_use(writer, params), file_use(user, params));
      if (!file.empty()) {
        return fmt::format("'{}' writes {}, which '{}' uses", writer.arm.name,
                           file.filename().string(), user.arm.name);
      }
    }
  }
  return {};
}

std::optional<NamedFiles> LaunchTraces::used_sources(const Variant& variant,
                                                     const Options& params) {
  // What prepares a launch is not traced, and may read anything.
  if (CommandLaunch(m_setup, variant, params, m_daemons).has_steps_around() ||
      !file_use(variant, params).is_complete) {
    return std::nullopt;
  }
  const FileUse& use = file_use(variant, params);
  const fs::path tree = fs::canonical(variant.source);
  NamedFiles files;
  for (const fs::path path : use.used) {
    if (is_inside(path, tree) && fs::is_regular_file(path) && !use.written.contains(path)) {
      files[path.lexically_relative(tree).string()] = path;
    }
  }
  return files;
}

std::string LaunchTraces::failure_of(const Variant& variant, const Options& params) const {
  const auto use = m_uses.find({variant.arm.name, params});
  return use == m_uses.end() ? "" : use->second.failure;
}

const FileUse& LaunchTraces::file_use(const Variant& variant, const Options& params) {
  const std::pair key(variant.arm.name, params);
  if (!m_uses.contains(key)) {
    const ScratchFolder folder(m_setup.scratch);
    const CommandLaunch launch(m_setup, variant, params, m_daemons);
    const FileUse use = trace_file_use(
        launch.stage_in_first_tier(folder.path()),
        [&](Command& command) { return launch.run_whole(command, folder.path()); },
        m_setup.scratch);
    if (!launch.has_steps_around()) {
      refuse_consumption(variant, launch, use);
    }
    m_uses[key] = use;
  }
  return m_uses.at(key);
}

void LaunchTraces::refuse_consumption(const Variant& variant, const CommandLaunch& launch,
                                      const FileUse& use) const {
  const fs::path start = launch.directory().empty() ? m_setup.scratch : launch.directory();
  for (const auto& consumed : use.consumed) {
    const fs::path file = consumed.first;
    const std::string name = file.lexically_relative(fs::canonical(start)).string();
    const bool is_cache = !search(name, R"((?i)cache|(\A|/)\.[^./])").empty();
    const bool is_output = std::ranges::any_of(
        m_uses, [&](const auto& earlier) { return earlier.second.written.contains(file); });
    // A benchmark that times itself may add to a record of its runs.
    const bool is_record = consumed.second && times_itself(m_setup.experiment.bench) &&
                           !has_text(join(launch.argv(), " "), file.filename().string());
    if (!is_cache && !is_output && !is_record) {
      throw Refusal(printable(fmt::format(
          "'{}' {} its own input {}, so later launches would not do the same work. It has run "
          "once. Restore the input before each launch, with --prepare in 'compare' or else "
          "bench.prepare. If the file does not affect the work, 'true' is enough there.",
          variant.arm.name, fs::exists(file) ? "changes" : "removes",
          name.starts_with("..") ? file.string() : name)));
    }
  }
}

/// Otherwise each launch has a new folder, and is given no file outside it.
bool LaunchTraces::has_lasting_files(const Options& params) const {
  return std::ranges::any_of(m_setup.variants, [&](const Variant& variant) {
    const CommandLaunch launch(m_setup, variant, params, m_daemons);
    const Strings argv = launch.argv();
    return !variant.arm.has_sources || !launch.directory().empty() ||
           !m_setup.experiment.bench.command.input.empty() ||
           std::any_of(argv.begin() + 1, argv.end(), [](const std::string& word) {
             return !search(word, R"((\A|[=\s])/)").empty();
           });
  });
}

}  // namespace ablab
