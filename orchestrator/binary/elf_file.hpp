#pragma once

#include <memory>
#include <vector>

#include "platform/files.hpp"

struct Elf;

namespace ablab {

struct Symbol {
  /// Mangled.
  std::string name;
  uint64_t address = 0;
  uint64_t bytes = 0;
};

/// An ELF program or shared library. A file of any other kind is treated as empty.
class ElfFile {
public:
  explicit ElfFile(const fs::path& file);

  bool is_linked() const { return !m_segments.empty(); }
  /// A stripped file has symbols only for what it exports.
  bool is_stripped() const { return m_is_stripped; }
  /// Sorted by address. If several names share an address, the alphabetically first is kept.
  const std::vector<Symbol>& functions() const { return m_functions; }
  const std::vector<Symbol>& variables() const { return m_variables; }
  /// The content of each section, by the section's name.
  std::map<std::string, std::string_view> sections() const;
  /// The function that contains the address; null if there is none.
  const Symbol* function_at(uint64_t address) const;
  /// Converts an offset in the file to the address at which that byte is loaded.
  uint64_t address_of(uint64_t file_offset) const;

  /// Up to `count` bytes of read-only data at the address; empty if it is writable or unmapped.
  std::string_view constant_at(uint64_t address, uint64_t count) const;
  /// The variable's initial bytes. Pointers are replaced by the names of their targets, so that the
  /// value does not depend on addresses.
  std::string value_of(const Symbol& variable) const;

private:
  struct Segment {
    uint64_t address = 0;
    uint64_t file_offset = 0;
    std::string_view bytes;
    bool is_writable = false;
  };

  void read_segments();
  void read_symbols();
  void read_relocations();
  const Segment* segment_at(uint64_t address) const;

  Descriptor m_file;
  std::shared_ptr<Elf> m_elf;
  std::vector<Segment> m_segments;
  std::vector<Symbol> m_functions;
  std::vector<Symbol> m_variables;
  /// For each relocated pointer, maps its address to the symbol name or string that it points to.
  std::map<uint64_t, std::string> m_pointers;
  bool m_is_stripped = true;
};

/// A function's name as reports show it: demangled, and without the number that the compiler
/// appends to a clone, as in "f.constprop.1".
std::string shown_name(const std::string& symbol);
std::string without_numbering(const std::string& symbol);

}  // namespace ablab
