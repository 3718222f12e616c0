#include "binary/functions.hpp"

#include <fmt/format.h>

#include <charconv>
#include <set>

#include "base/hash.hpp"
#include "exec/process.hpp"

namespace ablab {
namespace {

struct Body {
  std::string digest;
  uint64_t bytes = 0;

  bool operator<(const Body& other) const { return digest < other.digest; }
};

/// Static functions of different sources can share a name.
using Bodies = std::map<std::string, std::multiset<Body>>;

bool is_padding(const std::string& text) {
  return has_text(text.substr(0, text.find('<')), "nop") || text.starts_with("xchg   %ax,%ax");
}

/// The compiler numbers its clones and tables in order of appearance.
std::string without_numbering(const std::string& name) {
  return has_text(name, ".") ? replace_pattern(name, R"(\.\d+)", "") : name;
}

/// AArch64 reaches data by a page in a register, and then an offset from that register.
class PageRegisters {
public:
  std::string mask(const std::string& text) {
    if (text.starts_with("adrp")) {
      const std::string name = search(text, R"(\s(\w+),)").at(1);
      m_names.insert(name);
      return "adrp " + name;
    }
    if (m_names.empty()) {
      return text;
    }
    const Strings use =
        search(text, R"(\A(add\s+\w+, (\w+)), #\w+\z|\A(.*\[(\w+))(?:, #\w+)?\]\z)");
    return !use.empty() && m_names.contains(use[2] + use[4]) ? use[1] + use[3] : text;
  }

private:
  std::set<std::string> m_names;
};

Bodies read_bodies(const fs::path& file) {
  const std::vector<FunctionSymbol> functions = read_functions(file);
  Bodies bodies;
  if (functions.empty()) {
    return bodies;
  }
  const FunctionSymbol* current = nullptr;
  std::vector<Instruction> code;
  const auto finish_function = [&] {
    if (current != nullptr) {
      bodies[without_numbering(current->name)].insert(
          {hash_parts(position_free(*current, code)), current->bytes});
    }
    code.clear();
  };
  tool_output({"objdump", "--disassemble", "--no-show-raw-insn", file.string()},
              [&](Stream /*stream*/, std::string_view line) {
                const size_t colon = line.find(":\t");
                if (colon == std::string_view::npos) {
                  return;
                }
                uint64_t address = 0;
                std::from_chars(&line[line.find_first_not_of(' ')], &line[colon], address, 16);
                const auto starts =
                    std::ranges::lower_bound(functions, address, {}, &FunctionSymbol::address);
                if (starts != functions.end() && starts->address == address) {
                  finish_function();
                  current = &*starts;
                }
                if (current != nullptr && address - current->address < current->bytes) {
                  code.push_back({address, trim(line.substr(colon + 2))});
                }
              });
  finish_function();
  return bodies;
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

}  // namespace

Strings position_free(const FunctionSymbol& function, const std::vector<Instruction>& code) {
  std::vector<Instruction> real;
  std::ranges::copy_if(code, std::back_inserter(real),
                       [](const Instruction& one) { return !is_padding(one.text); });
  PageRegisters pages;
  Strings lines;
  for (const Instruction& instruction : real) {
    std::string text = pages.mask(instruction.text);
    // objdump writes every address that it can resolve as "1a2b <symbol+0x10>".
    const Strings target = has_text(text, " <")
                               ? search(text, R"(\A(.*?)\b([0-9a-f]+) <(.*?)([-+]0x[0-9a-f]+)?>)")
                               : Strings{};
    if (!target.empty()) {
      const uint64_t address = std::stoull(target[2], nullptr, 16);
      text = replace_pattern(target[1], R"(-?0x[0-9a-f]+\(%rip\))", "(%rip)");
      if (address - function.address < function.bytes) {
        text += std::to_string(std::ranges::lower_bound(real, address, {}, &Instruction::address) -
                               real.begin());
      } else if (target[4].empty()) {
        // With an offset, the symbol is often only the nearest one to some nameless constant.
        text += without_numbering(target[3]);
      }
    }
    lines.push_back(replace_pattern(text, R"(\s+)", " "));
  }
  return lines;
}

std::vector<FunctionChange> changed_functions(const fs::path& baseline, const fs::path& file) {
  Bodies before = read_bodies(baseline);
  Bodies after = read_bodies(file);
  for (const auto& [name, bodies] : after) {
    before.try_emplace(name);
  }
  std::vector<FunctionChange> changes;
  for (const auto& [name, bodies] : before) {
    const FunctionChange change{demangle(name), unmatched_bytes(bodies, after[name]),
                                unmatched_bytes(after[name], bodies)};
    if (change.baseline_bytes + change.bytes > 0) {
      changes.push_back(change);
    }
  }
  std::ranges::stable_sort(changes, std::greater{}, [](const FunctionChange& change) {
    return std::max(change.bytes, change.baseline_bytes) -
           std::min(change.bytes, change.baseline_bytes);
  });
  return changes;
}

}  // namespace ablab
