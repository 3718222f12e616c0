#pragma once

#include <functional>

#include "base/text.hpp"
#include "binary/elf_file.hpp"

namespace ablab {

struct Instruction {
  uint64_t address = 0;
  /// As objdump prints it.
  std::string text;
};

using Code = std::vector<Instruction>;

/// Visits each function of the file, or just `only`. Throws OperationError if objdump fails.
void disassemble(const fs::path& file, const ElfFile& elf,
                 const std::function<void(const Symbol&, const Code&)>& visit,
                 const Symbol* only = nullptr);

/// A function's code with all that depends on its place left out: padding, and the addresses of
/// its own instructions, of other functions and of data. For x86-64 and AArch64.
Strings position_free(const Symbol& function, const Code& code);

/// An assertion passes its line number, which an edit anywhere above it changes.
Code without_line_numbers(Code code, const ElfFile& elf);

/// Stands for the target of a jump through a pointer.
constexpr const char* k_unknown_callee = "*";

/// The shown names of the other functions that it jumps to.
Strings tail_calls_in(const Symbol& function, const Code& code);

/// The nameless numbers and strings that x86-64 code reads from memory.
Strings constants_in(const Code& code, const ElfFile& elf);

}  // namespace ablab
