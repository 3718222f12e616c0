#include "binary/disassembly.hpp"

#include <fmt/format.h>

#include <charconv>
#include <set>

#include "exec/process.hpp"

namespace ablab {
namespace {

bool is_padding(const std::string& text) {
  return has_text(text.substr(0, text.find('<')), "nop") || text.starts_with("xchg   %ax,%ax");
}

/// Masks data addresses in AArch64 code, which loads a page's address into a register (adrp) and
/// then adds an offset to that register.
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

/// objdump writes every address that it can resolve as "1a2b <symbol+0x10>".
std::optional<uint64_t> target_of(const std::string& text) {
  const size_t end = text.find(" <");
  const size_t start =
      end == std::string::npos || end == 0 ? end : text.find_last_of(" \t", end - 1);
  uint64_t address = 0;
  return start != std::string::npos &&
                 std::from_chars(&text[start + 1], &text[end], address, 16).ec == std::errc()
             ? std::optional(address)
             : std::nullopt;
}

/// The string whose address the instruction takes; empty if it takes none.
std::string_view string_in(const std::string& text, const ElfFile& elf) {
  const auto address = text.starts_with("lea") ? target_of(text) : std::nullopt;
  std::string_view bytes =
      address && elf.function_at(*address) == nullptr ? elf.constant_at(*address, 4096) : "";
  bytes = bytes.substr(0, bytes.find('\0'));
  const auto is_text = [](char letter) {
    return std::isprint(static_cast<unsigned char>(letter)) != 0 || letter == '\n' ||
           letter == '\t';
  };
  return std::ranges::all_of(bytes, is_text) ? bytes : "";
}

/// Estimates how many bytes the instruction reads from memory. Guessing too high is safe: at worst,
/// an unchanged constant is reported as changed because its neighbour changed.
uint64_t bytes_read_by(const std::string& text) {
  const std::string name = text.substr(0, text.find_first_of(" \t"));
  if (name.ends_with("ss") || name.ends_with("movd") || name.ends_with("castd") ||
      has_text(text, "{1to")) {
    return 4;
  }
  if (!has_text(text, "mm") || name.ends_with("sd") || name.ends_with("movq") ||
      name.ends_with("castq") || name.ends_with("ddup")) {
    return has_text(text, ",%e") ? 4 : 8;
  }
  if (has_text(name, "128")) {
    return 16;
  }
  return has_text(text, "zmm") ? 64 : (has_text(text, "ymm") ? 32 : 16);
}

bool is_a_jump(std::string_view text) {
  static const Strings k_starts{"j",   "notrack j", "bnd j", "b\t", "b.",  "br\t",
                                "bra", "cbz",       "cbnz",  "tbz", "tbnz"};
  return std::ranges::any_of(k_starts,
                             [&](const std::string& one) { return text.starts_with(one); });
}

bool ends_block(const std::string& text) {
  return is_a_jump(text) || text.starts_with("call") || text.starts_with("ret") ||
         text.starts_with("bl\t");
}

}  // namespace

void disassemble(const fs::path& file, const ElfFile& elf,
                 const std::function<void(const Symbol&, const Code&)>& visit, const Symbol* only) {
  Strings argv{"objdump", "--disassemble", "--no-show-raw-insn", file.string()};
  if (only != nullptr) {
    append(argv, {fmt::format("--start-address={}", only->address),
                  fmt::format("--stop-address={}", only->address + only->bytes)});
  }
  const Symbol* current = nullptr;
  Code code;
  const auto start = [&](const Symbol* next) {
    if (current != nullptr) {
      visit(*current, code);
    }
    current = next;
    code.clear();
  };
  tool_output(argv, [&](Stream /*stream*/, std::string_view line) {
    const size_t colon = line.find(":\t");
    if (colon == std::string_view::npos) {
      return;
    }
    uint64_t address = 0;
    std::from_chars(&line[line.find_first_not_of(' ')], &line[colon], address, 16);
    if (const Symbol* function = elf.function_at(address); function != current) {
      start(function);
    }
    code.push_back({address, trim(line.substr(colon + 2))});
  });
  start(nullptr);
}

Strings position_free(const Symbol& function, const std::vector<Instruction>& code) {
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
        // Keep the symbol only if it has no offset. "name+0x10" may point past an unrelated `name`.
        text += without_numbering(target[3]);
      }
    }
    const auto is_repeated_space = [](char one, char next) { return one == ' ' && next == ' '; };
    text.erase(std::unique(text.begin(), text.end(), is_repeated_space), text.end());
    lines.push_back(std::move(text));
  }
  return lines;
}

Code without_line_numbers(Code code, const ElfFile& elf) {
  // Whether the code at `index` looks like a failed assertion: it loads a file name or aborts.
  const auto reports_a_place = [&](size_t index) {
    for (int jumps = 0; index < code.size() && jumps < 3;) {
      const std::string& text = code[index].text;
      const std::string_view name = string_in(text, elf);
      if (!name.empty() && !search(std::string(name), R"(\.(c|cc|cpp|h|hpp)\z)").empty()) {
        return true;
      }
      if (!ends_block(text)) {
        ++index;
      } else if (const auto target = target_of(text);
                 text.starts_with("jmp") && target && !has_text(text, ".cold")) {
        index = static_cast<size_t>(std::ranges::find(code, *target, &Instruction::address) -
                                    code.begin());
        ++jumps;
      } else {
        return !search(text, R"(\A(call|jmp|bl)\b.*<.*(abort|assert|\.cold))").empty();
      }
    }
    return false;
  };
  size_t block_start = 0;
  for (size_t index = 0; index < code.size(); ++index) {
    std::string& text = code[index].text;
    // An assertion passes its line number as the second or third argument of a call.
    const bool may_be_a_line =
        text.starts_with("mov") &&
        ((has_text(text, " $0x") && (text.ends_with(",%esi") || text.ends_with(",%edx"))) ||
         has_text(text, "\tw1, #") || has_text(text, "\tw2, #"));
    if (may_be_a_line && reports_a_place(block_start)) {
      text = "mov line";
    }
    block_start = ends_block(text) ? index + 1 : block_start;
  }
  return code;
}

Strings tail_calls_in(const Symbol& function, const Code& code) {
  Strings names;
  for (size_t index = 0; index < code.size(); ++index) {
    const std::string& text = code[index].text;
    if (!is_a_jump(text)) {
      continue;
    }
    if (has_text(text, " *") || text.starts_with("br")) {
      // Treat an indirect jump as a tail call, except in a switch statement. A switch is recognised
      // by the `add` just before the jump, which computes the target.
      const std::string target = search(text, R"((\w*)\z)").at(1);
      const std::string sum = fmt::format(R"(\Aadd\s+(%\w+,%{0}\z|{0}, .*xt))", target);
      if (index == 0 || search(code[index - 1].text, sum).empty()) {
        add_unique(names, std::string(k_unknown_callee));
      }
    } else if (const auto target = target_of(text);
               target && *target - function.address >= function.bytes) {
      // Skip jumps between a function and its .cold part, which are not tail calls.
      // An "_indirect_thunk" (retpoline) jumps through a pointer, so the callee is unknown.
      const Strings name = search(text, R"(<([^@+>]+)(@[^+>]*)?>|<(\*ABS\*))");
      if (!name.empty() && !name[1].ends_with(".cold")) {
        const bool is_known = !name[1].empty() && !has_text(name[1], "_indirect_thunk");
        add_unique(names, is_known ? shown_name(name[1]) : k_unknown_callee);
      }
    }
  }
  return names;
}

Strings constants_in(const Code& code, const ElfFile& elf) {
  Strings constants;
  for (const auto& [address, text] : code) {
    if (const auto target = has_text(text, "(%rip)") ? target_of(text) : std::nullopt) {
      constants.emplace_back(text.starts_with("lea")
                                 ? string_in(text, elf)
                                 : elf.constant_at(*target, bytes_read_by(text)));
    }
  }
  return constants;
}

}  // namespace ablab
