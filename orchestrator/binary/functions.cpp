#include "binary/functions.hpp"

#include <set>

#include "base/hash.hpp"
#include "binary/disassembly.hpp"

namespace ablab {
namespace {

struct Body {
  std::string digest;
  std::string constants;
  uint64_t bytes = 0;

  bool operator<(const Body& other) const { return digest < other.digest; }
};

/// Function bodies by name. Static functions in different source files can share a name.
using Bodies = std::map<std::string, std::multiset<Body>>;
/// Digests of data by name. Static variables can share a name too.
using Values = std::map<std::string, std::multiset<std::string>>;
/// Maps each function to the functions that it jumps to, all by shown_name().
using TailCalls = std::map<std::string, Strings>;

Bodies read_bodies(const fs::path& file, const ElfFile& elf, TailCalls& tail_calls) {
  Bodies bodies;
  if (!elf.functions().empty()) {
    disassemble(file, elf, [&](const Symbol& function, const Code& code) {
      bodies[without_numbering(function.name)].insert(
          {hash_parts(position_free(function, without_line_numbers(code, elf))),
           hash_parts(constants_in(code, elf)), function.bytes});
      for (const std::string& callee : tail_calls_in(function, code)) {
        add_unique(tail_calls[shown_name(function.name)], callee);
      }
    });
  }
  return bodies;
}

/// Digests of the file's variables, and of the constants that each function reads.
Values read_values(const ElfFile& elf, const Bodies& bodies) {
  Values values;
  for (const Symbol& variable : elf.variables()) {
    // Skip the strings that only hold function names for assertions.
    if (!variable.name.starts_with("__func__") &&
        !variable.name.starts_with("__PRETTY_FUNCTION__")) {
      values[without_numbering(variable.name)].insert(hash_parts({elf.value_of(variable)}));
    }
  }
  for (const auto& [name, all] : bodies) {
    for (const Body& body : all) {
      values[name + body.digest].insert(body.constants);
    }
  }
  return values;
}

/// The total size of the bodies in `own` that `others` lacks.
uint64_t unmatched_bytes(const std::multiset<Body>& own, const std::multiset<Body>& others) {
  std::vector<Body> unmatched;
  std::set_difference(own.begin(), own.end(), others.begin(), others.end(),
                      std::back_inserter(unmatched));
  uint64_t bytes = 0;
  for (const Body& body : unmatched) {
    bytes += body.bytes;
  }
  return bytes;
}

/// All functions that `function` reaches by a chain of tail calls. A tail call replaces the
/// caller's stack frame, so a profiler cannot see that `function` called them.
Strings reached_by_jumps(const std::string& function, TailCalls& tail_calls) {
  Strings reached = tail_calls[function];
  for (size_t index = 0; index < reached.size(); ++index) {
    for (const std::string& callee : tail_calls[reached[index]]) {
      add_unique(reached, callee);
    }
  }
  return reached;
}

}  // namespace

FileChange compare_code(const fs::path& baseline, const fs::path& file) {
  const ElfFile old_elf(baseline);
  const ElfFile new_elf(file);
  TailCalls tail_calls;
  Bodies before = read_bodies(baseline, old_elf, tail_calls);
  Bodies after = read_bodies(file, new_elf, tail_calls);
  const Values old_values = read_values(old_elf, before);
  const auto has_changed = [&](const Values::value_type& value) {
    return old_values.contains(value.first) && old_values.at(value.first) != value.second;
  };
  const bool data_differs = std::ranges::any_of(read_values(new_elf, after), has_changed);
  for (const auto& [name, bodies] : after) {
    before.try_emplace(name);
  }
  std::vector<FunctionChange> changes;
  for (const auto& [name, bodies] : before) {
    FunctionChange change{"", unmatched_bytes(bodies, after[name]),
                          unmatched_bytes(after[name], bodies)};
    if (change.baseline_bytes + change.bytes > 0) {
      change.name = shown_name(name);
      change.tail_calls = reached_by_jumps(change.name, tail_calls);
      changes.push_back(std::move(change));
    }
  }
  std::ranges::stable_sort(changes, std::greater{}, [](const FunctionChange& change) {
    return std::max(change.bytes, change.baseline_bytes) -
           std::min(change.bytes, change.baseline_bytes);
  });
  return {.functions = changes,
          .has_unseen_changes =
              changes.empty() || data_differs || old_elf.is_stripped() || new_elf.is_stripped()};
}

std::string listing_of(const fs::path& file, const std::string& function) {
  const ElfFile elf(file);
  std::string listing;
  const auto list = [&](const Symbol& symbol, const Code& code) {
    // Drop jump targets, since one inserted instruction would change all the later targets.
    listing += replace_pattern(join(position_free(symbol, without_line_numbers(code, elf)), "\n"),
                               R"(^(j\w+|b\.\w+)\s\d+$)", "$1") +
               "\n";
  };
  for (const Symbol& symbol : elf.functions()) {
    if (shown_name(symbol.name) == function) {
      disassemble(file, elf, list, &symbol);
    }
  }
  return listing;
}

}  // namespace ablab
