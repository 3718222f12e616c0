#include "llama/line.hpp"

#include <fmt/format.h>

#include "llama/bench_io.hpp"
#include "llama/flags.hpp"
#include "llama/keys.hpp"
#include "llama/synthetic.hpp"
#include "platform/files.hpp"
#include "record/kinds.hpp"

namespace ablab::llama {
namespace {

constexpr size_t k_max_values = 1000;

/// Removes the flags that match the regex `flags` from `words`, and returns their values.
Strings take_values(Strings& words, const std::string& flags) {
  Strings values;
  for (auto word = words.begin(); word != words.end();) {
    if (std::next(word) != words.end() &&
        !search(*word, fmt::format(R"(\A({})\z)", flags)).empty()) {
      values.push_back(*std::next(word));
      word = words.erase(word, word + 2);
    } else {
      ++word;
    }
  }
  return values;
}

/// Expands llama-bench's lists, such as 1,2,4, and ranges, such as 1-4, 0-64+16 or 1-512*2.
Strings expanded(const Strings& values) {
  Strings all;
  for (const std::string& value : split(join(values, ","), ',')) {
    const Strings range = search(value, R"(\A(\d{1,9})-(\d{1,9})(?:([+*])(\d{1,9}))?\z)");
    if (range.empty()) {
      add_unique(all, value);
      continue;
    }
    const size_t step = range[4].empty() ? 1 : std::stoul(range[4]);
    for (size_t number = std::stoul(range[1]);
         number <= std::stoul(range[2]) && all.size() <= k_max_values;) {
      all.push_back(std::to_string(number));
      number = range[3] == "*" ? number * step : number + step;
    }
  }
  return all;
}

/// Wraps the values in a node with the position of `line`, so that errors about them point there.
Node as_node(const Strings& values, const Node& line) {
  Node node = Node::of_texts(values);
  for (Node& item : node.items) {
    item.origin = node.origin = line.origin;
    item.path = node.path = line.path;
  }
  return node;
}

Strings take_tests(Strings& words, const Node& line) {
  const auto take = [&](const char* flags, const char* usual) {
    const Strings values = expanded(take_values(words, flags));
    return values.empty() ? Strings{usual} : values;
  };
  Strings shapes;
  for (const auto& [prefix, counts] : {std::pair("pp", take("-p|--n-prompt", "512")),
                                       std::pair("tg", take("-n|--n-gen", "128"))}) {
    for (const std::string& count : counts) {
      append(shapes, count == "0" ? Strings{} : Strings{prefix + count});
    }
  }
  for (const std::string& both : take_values(words, "-pg")) {
    shapes.push_back("pp" + replace_all(both, ",", "+tg"));
  }
  Strings tests;
  for (const std::string& depth : take("-d|--n-depth", "0")) {
    for (const std::string& shape : shapes) {
      const std::string name = depth == "0" ? shape : fmt::format("{}@d{}", shape, depth);
      const auto test = parse_test_name(name);
      if (!test || tests.size() > k_max_values) {
        line.fail(fmt::format(
            "asks for '{}', which is no test or one too many. Check -p, -n and -d.", name));
      }
      tests.push_back(test_name(*test));
    }
  }
  if (tests.empty()) {
    line.fail("asks for no test. Raise -p or -n above 0.");
  }
  return tests;
}

/// llama-bench runs every combination of its flags' values. Each combination becomes one cell.
void read_bench_flags(Strings& words, const Node& line, BenchSpec& bench) {
  if (!take_values(words, "-hfr?|--hf-repo").empty()) {
    line.fail("has -hf, and llama-bench is measured only with a file. Give its path with -m.");
  }
  bench.tests = take_tests(words, line);
  for (const Node& count : as_node(expanded(take_values(words, "-t|--threads")), line).items) {
    bench.threads.push_back(static_cast<int>(read_integer(count, 1, k_max_threads)));
  }
  take_values(words, "-r|--repetitions|-oe?|--output(-err)?");
  std::erase(words, "--progress");
  for (const std::string& flag : Strings(words)) {
    Strings rest = words;
    const Strings values = expanded(take_values(rest, literal_pattern(flag)));
    if (is_flag(flag) && values.size() > 1 && !is_flag(values[0])) {
      const std::string name = flag.substr(flag.find_first_not_of('-'));
      bench.params.push_back({flag_of(name) == flag ? name : flag, values});
      words = rest;
    }
  }
}

void read_line(const Node& node, const ReadContext& context, BenchSpec& bench) {
  Strings words = read_arguments(node);
  if (words.empty() || fs::path(words[0]).filename() != bench.kind) {
    node.fail(fmt::format("must start with {}, which is bench.kind.", bench.kind));
  }
  words.erase(words.begin());
  const bool is_server = traits_of(bench).serves_requests;
  for (size_t index = 0; index < words.size(); ++index) {
    const bool is_model = index > 0 && contains(Strings{"-m", "--model"}, words[index - 1]);
    const Strings parts = is_server ? Strings{words[index]} : split(words[index], ',');
    words[index] = is_model ? join(read_models(as_node(parts, node), context), ",")
                            : with_full_path(words[index], context);
  }
  bench.line = words;
  bench.line.insert(bench.line.begin(), bench.kind);

  const Strings models = take_values(words, "-m|--model");
  if (is_server) {
    if (!value_of(words, "--ssl-(?:key|cert)-file").empty()) {
      node.fail(
          "turns TLS on, and ablab speaks plain HTTP on the loopback address. Leave the --ssl "
          "flags out.");
    }
    take_values(words, "--host|--port");
    bench.models = models.empty() ? Strings{} : Strings{models.back()};
  } else {
    bench.models = models.empty() ? bench.models : split(join(models, ","), ',');
    read_bench_flags(words, node, bench);
  }
  bench.args = words;
}

}  // namespace

std::string with_full_path(const std::string& word, const Folders& folders) {
  std::error_code absent;
  const fs::path path = folders.experiment / word;
  return !search(word, R"(\A(?!/).*[./])").empty() && !parse_synthetic(word) &&
                 fs::exists(path, absent)
             ? path.lexically_normal().string()
             : word;
}

Key<BenchSpec> line_key() {
  Key<BenchSpec> line = key("line", &BenchSpec::line, codec::texts(read_arguments),
                            {"Your own command line, which is run as it is"});
  line.read = read_line;
  return line;
}

Strings line_with_variables(const BenchSpec& bench) {
  Strings words;
  for (const auto& [name, value] : bench.line.empty() ? Options{} : bench.env) {
    words.push_back(fmt::format("{}={}", name, value));
  }
  append(words, bench.line);
  return words;
}

}  // namespace ablab::llama
