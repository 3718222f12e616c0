#include "bench/launch_traces.hpp"

#include <fmt/format.h>

#include "bench/command_keys.hpp"

namespace ablab {
namespace {

constexpr double k_refusing_flags_s = 2;
constexpr size_t k_kept_bytes_at_each_end = size_t{16} << 10U;

std::string ends_of(const std::string& output) {
  return output.size() <= 2 * k_kept_bytes_at_each_end
             ? output
             : output.substr(0, k_kept_bytes_at_each_end) + "\n" +
                   output.substr(output.size() - k_kept_bytes_at_each_end);
}

}  // namespace

void LaunchTraces::expect_repeatable(const Options& params) {
  if (!has_lasting_files(params)) {
    return;
  }
  const Variant* server = nullptr;
  const Variant* client = nullptr;
  for (const Variant& variant : m_setup.variants) {
    // A prepare or conclude command is assumed to restore any input that the launch changes.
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
  // Prepare and conclude commands are not traced, and may read anything.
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

const std::vector<FirstLaunch>& LaunchTraces::first_launches(const Variant& variant,
                                                             const Options& params) {
  file_use(variant, params);
  return m_first_launches.at({variant.arm.name, params});
}

FirstLaunch LaunchTraces::launch_again(const CommandLaunch& launch) {
  const ScratchFolder folder(m_setup.scratch);
  const Command command = launch.stage_in_first_tier(folder.path());
  return read(launch, "", command, launch.run_whole(command, folder.path()));
}

const FileUse& LaunchTraces::file_use(const Variant& variant, const Options& params) {
  const std::pair key(variant.arm.name, params);
  if (m_uses.contains(key)) {
    return m_uses.at(key);
  }
  FileUse all{.is_complete = true};
  for (const CommandLaunch& launch :
       CommandLaunch(m_setup, variant, params, m_daemons).programs()) {
    FileUse use;
    const FirstLaunch first = trace(variant, launch, use);
    // ablab may have added flags for a harness that it only guessed. If the launch printed no
    // cases, or rejected the flags at once, the guess was wrong. Then launch again without them.
    const bool is_no_harness = first.cases.empty() && launch.may_be_no_harness() &&
                               (!first.error || first.wall_s < k_refusing_flags_s);
    m_first_launches[key].push_back(is_no_harness ? trace(variant, launch.without_harness(), use)
                                                  : first);
    all.used.merge(use.used);
    all.written.merge(use.written);
    all.connects |= use.connects;
    all.is_complete &= use.is_complete;
    all.failure = all.failure.empty() ? use.failure : all.failure;
  }
  return m_uses[key] = all;
}

FirstLaunch LaunchTraces::trace(const Variant& variant, const CommandLaunch& launch, FileUse& use) {
  const ScratchFolder folder(m_setup.scratch);
  const Command command = launch.stage_in_first_tier(folder.path());
  ProcessResult finished;
  use = trace_file_use(
      command, [&](Command& traced) { return finished = launch.run_whole(traced, folder.path()); },
      m_setup.scratch);
  FirstLaunch first = read(launch, variant.arm.name, command, finished);
  refuse_users_modules(variant, launch, use);
  if (!launch.has_steps_around()) {
    refuse_consumption(variant, launch, use, !first.cases.empty());
  }
  return first;
}

FirstLaunch LaunchTraces::read(const CommandLaunch& launch, const std::string& arm,
                               const Command& command, const ProcessResult& finished) {
  append_file(m_setup.log, transcript(command, finished));
  FirstLaunch first{launch, ends_of(finished.out), ends_of(finished.err), finished.wall_s};
  try {
    if (!finished.ok()) {
      throw BadOutput(finished.failure);
    }
    first.cases = launch.cases_in(finished, m_item_names);
  } catch (const BadOutput& error) {
    first.error = child_error(fmt::format("starting '{}'", arm), error.what(), command, finished,
                              m_setup.log);
  }
  return first;
}

/// Throws Refusal if an arm imported a changed Python file from the user's checkout instead of its
/// own copy. This happens after `pip install -e`.
void LaunchTraces::refuse_users_modules(const Variant& variant, const CommandLaunch& launch,
                                        const FileUse& use) const {
  const fs::path checkout = m_setup.experiment.upstream.url;
  for (const Variant& other : m_setup.variants) {
    for (const std::string& file : other.changed_files) {
      if (checkout.is_absolute() && file.ends_with(".py") &&
          use.used.contains(fs::weakly_canonical(checkout / file).string()) &&
          !contains(launch.argv(), (checkout / file).string())) {
        throw Refusal(printable(fmt::format(
            "'{}' imports {} from your checkout, and not its own copy. Name the folder that it is "
            "imported from, as in --set 'bench.env.PYTHONPATH=\"{{source}}/src\"'.",
            variant.arm.name, file)));
      }
    }
  }
}

void LaunchTraces::refuse_consumption(const Variant& variant, const CommandLaunch& launch,
                                      const FileUse& use, bool has_cases) const {
  const fs::path start = launch.directory().empty() ? m_setup.scratch : launch.directory();
  for (const auto& consumed : use.consumed) {
    const fs::path file = consumed.first;
    const std::string name = file.lexically_relative(fs::canonical(start)).string();
    // Caches and hidden files are not inputs, nor is a file that an earlier launch wrote.
    const bool is_cache = !search(name, R"((?i)cache|(\A|/)\.[^./])").empty();
    const bool is_output = std::ranges::any_of(
        m_uses, [&](const auto& earlier) { return earlier.second.written.contains(file); });
    // A benchmark that times itself may append to a log of its runs, which is not an input.
    const bool is_record = consumed.second &&
                           (has_cases || times_itself(m_setup.experiment.bench)) &&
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

/// Whether one launch could leave files that affect the next. That is impossible if each launch
/// runs in a new folder and is given no path outside that folder.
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
