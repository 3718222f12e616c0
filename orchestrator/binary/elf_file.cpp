#include "binary/elf_file.hpp"

#include <cxxabi.h>
#include <fcntl.h>
#include <gelf.h>

#include "base/text.hpp"

namespace ablab {
namespace {

template <typename Visit>
void for_each_section(Elf* elf, const Visit& visit) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    if (GElf_Shdr header; gelf_getshdr(section, &header) != nullptr) {
      visit(header, section);
    }
  }
}

const Symbol* symbol_at(const std::vector<Symbol>& symbols, uint64_t address) {
  const auto next = std::ranges::upper_bound(symbols, address, {}, &Symbol::address);
  return next != symbols.begin() && address - next[-1].address < next[-1].bytes ? &next[-1]
                                                                                : nullptr;
}

}  // namespace

ElfFile::ElfFile(const fs::path& file) : m_file(open(file.c_str(), O_RDONLY | O_CLOEXEC)) {
  elf_version(EV_CURRENT);
  m_elf.reset(elf_begin(m_file.number(), ELF_C_READ_MMAP, nullptr), elf_end);
  read_segments();
  if (is_linked()) {
    read_symbols();
    read_relocations();
  }
}

void ElfFile::read_segments() {
  size_t size = 0;
  const char* image = elf_rawfile(m_elf.get(), &size);
  GElf_Phdr header;
  for (int index = 0; gelf_getphdr(m_elf.get(), index, &header) != nullptr; ++index) {
    if (header.p_type == PT_LOAD && header.p_offset <= size) {
      m_segments.push_back({header.p_vaddr, header.p_offset,
                            std::string_view(image, size).substr(header.p_offset, header.p_filesz),
                            (header.p_flags & PF_W) != 0});
    }
  }
}

void ElfFile::read_symbols() {
  for_each_section(m_elf.get(), [&](const GElf_Shdr& header, Elf_Scn* section) {
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) {
      return;
    }
    m_is_stripped &= header.sh_type != SHT_SYMTAB;
    Elf_Data* table = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(table, index, &symbol) != nullptr; ++index) {
      const char* name = elf_strptr(m_elf.get(), header.sh_link, symbol.st_name);
      const int type = GELF_ST_TYPE(symbol.st_info);
      if ((type == STT_FUNC || type == STT_OBJECT) && symbol.st_shndx != SHN_UNDEF &&
          symbol.st_size > 0 && name != nullptr) {
        (type == STT_FUNC ? m_functions : m_variables)
            .push_back({name, symbol.st_value, symbol.st_size});
      }
    }
  });
  for (std::vector<Symbol>* symbols : {&m_functions, &m_variables}) {
    std::ranges::sort(*symbols, {},
                      [](const Symbol& one) { return std::tie(one.address, one.name); });
    const auto is_alias = [](const auto& a, const auto& b) { return a.address == b.address; };
    symbols->erase(std::unique(symbols->begin(), symbols->end(), is_alias), symbols->end());
  }
}

void ElfFile::read_relocations() {
  for_each_section(m_elf.get(), [&](const GElf_Shdr& header, Elf_Scn* section) {
    GElf_Shdr table_header;
    Elf_Scn* table = elf_getscn(m_elf.get(), header.sh_link);
    if (header.sh_type != SHT_RELA || gelf_getshdr(table, &table_header) == nullptr) {
      return;
    }
    GElf_Rela relocation;
    for (int index = 0; gelf_getrela(elf_getdata(section, nullptr), index, &relocation) != nullptr;
         ++index) {
      const auto number = static_cast<int>(GELF_R_SYM(relocation.r_info));
      const auto address = static_cast<uint64_t>(relocation.r_addend);
      std::string& target = m_pointers[relocation.r_offset];
      if (GElf_Sym symbol;
          number > 0 && gelf_getsym(elf_getdata(table, nullptr), number, &symbol) != nullptr) {
        const char* name = elf_strptr(m_elf.get(), table_header.sh_link, symbol.st_name);
        target = name != nullptr ? name : "";
      } else if (const Symbol* function = function_at(address)) {
        target = without_numbering(function->name);
      } else if (const Symbol* variable = symbol_at(m_variables, address)) {
        target = without_numbering(variable->name);
      } else {
        const std::string_view text = constant_at(address, 256);
        target = text.substr(0, text.find('\0'));
      }
    }
  });
}

std::map<std::string, std::string_view> ElfFile::sections() const {
  std::map<std::string, std::string_view> all;
  size_t names = 0;
  elf_getshdrstrndx(m_elf.get(), &names);
  for_each_section(m_elf.get(), [&](const GElf_Shdr& header, Elf_Scn* section) {
    const char* name = elf_strptr(m_elf.get(), names, header.sh_name);
    const Elf_Data* data = elf_rawdata(section, nullptr);
    if (name != nullptr && data != nullptr && data->d_buf != nullptr) {
      all[name] = {static_cast<const char*>(data->d_buf), data->d_size};
    }
  });
  return all;
}

const Symbol* ElfFile::function_at(uint64_t address) const {
  return symbol_at(m_functions, address);
}

uint64_t ElfFile::address_of(uint64_t file_offset) const {
  for (const Segment& segment : m_segments) {
    if (file_offset - segment.file_offset < segment.bytes.size()) {
      return segment.address + file_offset - segment.file_offset;
    }
  }
  return 0;
}

const ElfFile::Segment* ElfFile::segment_at(uint64_t address) const {
  const auto found = std::ranges::find_if(m_segments, [&](const Segment& segment) {
    return address - segment.address < segment.bytes.size();
  });
  return found == m_segments.end() ? nullptr : &*found;
}

std::string_view ElfFile::constant_at(uint64_t address, uint64_t count) const {
  const Segment* segment = segment_at(address);
  return segment == nullptr || segment->is_writable
             ? std::string_view()
             : segment->bytes.substr(address - segment->address, count);
}

std::string ElfFile::value_of(const Symbol& variable) const {
  const Segment* segment = segment_at(variable.address);
  if (segment == nullptr) {
    return std::to_string(variable.bytes) + " zeros";
  }
  std::string value(segment->bytes.substr(variable.address - segment->address, variable.bytes));
  const size_t size = value.size();
  for (auto pointer = m_pointers.lower_bound(variable.address);
       pointer != m_pointers.end() && pointer->first - variable.address + sizeof(uint64_t) <= size;
       ++pointer) {
    value.replace(pointer->first - variable.address, sizeof(uint64_t), sizeof(uint64_t), '\0');
    value += pointer->second + '\0';
  }
  return value;
}

std::string without_numbering(const std::string& symbol) {
  return has_text(symbol, ".") ? replace_pattern(symbol, R"(\.\d+)", "") : symbol;
}

std::string shown_name(const std::string& symbol) {
  const std::string name = without_numbering(symbol);
  // Demangle only names that start with _Z, or a C function "f" would become the type "float".
  const std::unique_ptr<char, void (*)(void*)> readable(
      name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr)
                             : nullptr,
      std::free);
  return readable ? readable.get() : name;
}

}  // namespace ablab
