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

/// A function's instructions with padding and addresses removed, so that the result is the same
/// wherever the function is linked. Supports x86-64 and AArch64.
Strings position_free(const Symbol& function, const Code& code);

/// Masks the line numbers that assertions pass, since any edit higher up in the file changes them.
Code without_line_numbers(Code code, const ElfFile& elf);

/// Stands for the target of a jump through a pointer.
constexpr const char* k_unknown_callee = "*";

/// The functions that `function` tail-calls, with their names in shown_name() form.
Strings tail_calls_in(const Symbol& function, const Code& code);

/// The numeric constants and strings that x86-64 code reads from read-only memory.
Strings constants_in(const Code& code, const ElfFile& elf);

}  // namespace ablab
