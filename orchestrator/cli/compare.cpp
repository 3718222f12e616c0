// Turns the command line of `compare` into an experiment.
#include <fmt/format.h>

#include "base/units.hpp"
#include "cli/commands.hpp"
#include "experiment/sections.hpp"

namespace ablab::cli {
namespace {

constexpr size_t k_max_arm_name = 60;
constexpr size_t k_max_scanned_values = 1000;

/// Splits a command into words, treating quotes and backslashes as a shell does.
Strings split_command(const std::string& line) {
  constexpr const char* k_part =
      R"re((?s)'([^']*)'|"((?:[^"\\$`]|\\.)*+)"|\\(.)|(\s+)|([^\s'"\\|&;<>()$`*]+)|.)re";
  Strings words;
  bool is_in_word = false;
  for (const Strings& part : search_all(line, k_part)) {
    const bool is_plain = !part[5].empty();
    const bool is_unknown = part[0].size() == 1 && !is_plain && part[4].empty();
    const bool is_expanded = is_plain && !is_in_word &&
                             !search(part[5], words.empty() ? R"(\A(~|\w+=))" : R"(\A~)").empty();
    if (is_unknown || is_expanded) {
      throw InputError(fmt::format(
          "the command {} has an open quote or needs a shell, at {}. Add --shell, or put that part "
          "in single quotes.",
          shell_words({printable(line)}), printable(part[0])));
    }
    if (!std::exchange(is_in_word, part[4].empty()) && is_in_word) {
      words.emplace_back();
    }
    if (is_in_word) {
      words.back() +=
          part[1] + replace_pattern(part[2], R"(\\([$`"\\]))", "$1") + part[3] + part[5];
    }
  }
  if (words.empty()) {
    throw InputError("a command is empty. Give each in quotes, as in 'gzip -k file'.");
  }
  return words;
}

std::vector<Axis> parameters_of(const Arguments& arguments) {
  std::vector<Axis> axes;
  for (const auto& [name, values] : arguments.parameter_lists) {
    const auto unescaped = [](const Strings& value) { return replace_all(value[1], "\\,", ","); };
    axes.push_back(
        {name, transformed(search_all(values + ",", R"(((?:[^,\\]|\\.)*),)"), unescaped)});
  }
  if (const Strings& scan = arguments.parameter_scan; !scan.empty()) {
    const auto low = parse_number(scan.at(1));
    const auto high = parse_number(scan.at(2));
    const double steps = low && high ? (*high - *low) / arguments.parameter_step + 1e-9 : -1;
    if (steps < 0 || steps >= k_max_scanned_values) {
      throw InputError(
          fmt::format("--parameter-scan needs a name and two numbers, the smaller "
                      "first, under {} steps apart.",
                      k_max_scanned_values));
    }
    Axis& axis = axes.emplace_back(Axis{scan[0], {}});
    for (int step = 0; step <= static_cast<int>(steps); ++step) {
      axis.values.push_back(fmt::format("{:.12g}", low.value() + step * arguments.parameter_step));
    }
  }
  return axes;
}

class Comparison {
public:
  explicit Comparison(const Arguments& arguments)
      : m_arguments(arguments), m_axes(parameters_of(arguments)) {
    // Given one command, each combination of parameter values becomes an arm (a thing to compare).
    // Given several commands, each command is an arm, and each combination is a table row.
    const bool is_one = arguments.command.size() == 1;
    const double count =
        is_one ? count_combinations(m_axes) : static_cast<double>(arguments.command.size());
    if (count < 2 || count > k_max_arms) {
      throw InputError(fmt::format(
          "give 2 to {} commands, each in quotes, or one with as many values in --parameter-list.",
          k_max_arms));
    }
    m_values = is_one ? combinations(m_axes) : std::vector<Options>(arguments.command.size());
    for (const auto& [flag, given] : {std::pair("--prepare", arguments.prepare.size()),
                                      std::pair("--conclude", arguments.conclude.size())}) {
      if (given > 1 && given != m_values.size()) {
        throw InputError(fmt::format("give {} once, or once for each of the {} commands.", flag,
                                     m_values.size()));
      }
    }
    if (arguments.names.size() > m_values.size()) {
      throw InputError("--command-name is given more often than there are commands. Remove one.");
    }
  }

  Node document() const {
    Node root = map_with({{"name", "compare"}});
    std::vector<Node> arms;
    Strings names;
    for (size_t index = 0; index < m_values.size(); ++index) {
      names.push_back(name_for(index, names));
      arms.push_back(arm(index, names.back()));
    }
    root.add("arms", Node::of_list(arms));
    root.add("bench", bench());
    root.add("measure", map_with({{"budget", "1m"}}));
    return root;
  }

private:
  bool has_shell() const { return !m_arguments.shell.empty() && m_arguments.shell != "none"; }

  bool has_parameter(const std::string& text) const {
    return std::ranges::any_of(
        m_axes, [&](const Axis& axis) { return has_text(text, "{" + axis.name + "}"); });
  }

  /// Whether --setup or --cleanup uses a parameter. If so, they must run around every launch,
  /// because consecutive launches have different parameter values.
  bool sets_up_each_launch() const {
    return has_parameter(m_arguments.setup) || has_parameter(m_arguments.cleanup);
  }

  /// Returns `texts[index]`, or the only text if there is one, with the arm's parameters filled in.
  std::string text_for(size_t index, const Strings& texts) const {
    return texts.empty() ? ""
                         : fill_placeholders(texts[texts.size() == 1 ? 0 : index], m_values[index]);
  }

  Strings in_shell(const std::string& line) const {
    Strings words = split_command(has_shell() ? m_arguments.shell : "sh");
    append(words, {"-c", line});
    return words;
  }

  void add_steps(Node& map, const char* key, const Strings& lines) const {
    std::vector<Node> steps;
    for (const std::string& line : lines) {
      append(steps, line.empty() ? std::vector<Node>{} : std::vector{list_with(in_shell(line))});
    }
    if (!steps.empty()) {
      map.add(key, Node::of_list(steps));
    }
  }

  std::string name_for(size_t index, const Strings& earlier) const {
    const Strings& names = m_arguments.names;
    const bool is_named =
        index < names.size() || (names.size() == 1 && m_arguments.command.size() == 1);
    std::string name = trim(printable(text_for(index, is_named ? names : m_arguments.command)));
    if (!is_named && name.size() > k_max_arm_name) {
      // Cut only between words. A secret that was cut in half would escape being masked.
      name = replace_pattern(name, R"(\A(.{24}\S*) .* (\S*.{16})\z)", "$1 ... $2");
    }
    if (!is_named && !has_parameter(m_arguments.command[0]) && !m_values[index].empty()) {
      name += fmt::format(" ({})", settings_text(m_values[index]));
    }
    return contains(earlier, name) ? fmt::format("{} ({})", name, index + 1) : name;
  }

  Node arm(size_t index, const std::string& name) const {
    const std::string line = text_for(index, m_arguments.command);
    Node arm = map_with({{"name", name}});
    arm.add("run", list_with(has_shell() ? in_shell(line) : split_command(line)));
    const auto each_launch = [&](const std::string& text) {
      return sets_up_each_launch() ? text_for(index, {text}) : "";
    };
    add_steps(arm, "prepare",
              {each_launch(m_arguments.setup), text_for(index, m_arguments.prepare)});
    add_steps(arm, "conclude",
              {text_for(index, m_arguments.conclude), each_launch(m_arguments.cleanup)});
    return arm;
  }

  Node bench() const {
    const bool has_rows = m_arguments.command.size() > 1 && !m_axes.empty();
    if (!has_rows && has_parameter(m_arguments.input)) {
      throw InputError(
          "--input cannot differ between commands. Use --shell, and < in the command.");
    }
    Node bench = map_with({{"kind", "command"},
                           {"directory", "."},
                           {"inherit_env", "true"},
                           {"stdin", m_arguments.input == "null" ? "" : m_arguments.input},
                           {"exit_codes", m_arguments.ignores_failure ? "any" : ""}});
    if (!sets_up_each_launch()) {
      add_steps(bench, "setup", {m_arguments.setup});
      add_steps(bench, "cleanup", {m_arguments.cleanup});
    }
    if (has_rows) {
      Node params;
      for (const Axis& axis : m_axes) {
        params.add(axis.name, list_with(axis.values));
      }
      bench.add("params", params);
    }
    return bench;
  }

  const Arguments& m_arguments;
  std::vector<Axis> m_axes;
  /// The parameter values of each arm. They are empty if the parameters become rows instead.
  std::vector<Options> m_values;
};

}  // namespace

int compare_command(const Arguments& given, Terminal& terminal) {
  Arguments arguments = given;
  arguments.workdir = given.workdir.empty() ? state_folder().string() : given.workdir;
  // Accept "--shell zsh" as hyperfine does. The parser reads that as a bare --shell and a command
  // named "zsh", so move the word from the commands to `shell`.
  if (given.shell == "sh" &&
      !search(given.command.at(0), R"(\A((\S*/)?(a|ba|da|k|mk|c|tc|z|fi)?sh|none)\z)").empty()) {
    arguments.shell = given.command[0];
    arguments.command.erase(arguments.command.begin());
  }
  const Experiment experiment =
      parse_experiment(write_document(Comparison(arguments).document()), "the command line",
                       fs::current_path(), arguments, terminal);
  Cache cache;
  const Result result = run_experiment(experiment, {working_folder(arguments), cache, terminal},
                                       arguments.resume ? Start::resume : Start::afresh);
  return show_results({&result, 1}, arguments, terminal);
}

}  // namespace ablab::cli
