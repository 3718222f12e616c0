#include "binary/symbols.hpp"

#include <cxxabi.h>
#include <fcntl.h>
#include <gelf.h>

#include <algorithm>
#include <memory>
#include <tuple>

namespace ablab {

std::vector<FunctionSymbol> read_functions(const fs::path& file) {
  elf_version(EV_CURRENT);
  const Descriptor descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(descriptor.number(), ELF_C_READ, nullptr),
                                                elf_end);
  std::vector<FunctionSymbol> functions;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)) {
      continue;
    }
    Elf_Data* table = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(table, index, &symbol) != nullptr; ++index) {
      const char* name = elf_strptr(elf.get(), header.sh_link, symbol.st_name);
      if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
          symbol.st_size > 0 && name != nullptr) {
        functions.push_back({name, symbol.st_value, symbol.st_size});
      }
    }
  }
  std::ranges::sort(functions, {},
                    [](const FunctionSymbol& one) { return std::tie(one.address, one.name); });
  const auto is_alias = [](const auto& a, const auto& b) { return a.address == b.address; };
  functions.erase(std::unique(functions.begin(), functions.end(), is_alias), functions.end());
  return functions;
}

std::string demangle(const std::string& name) {
  // Without the prefix, a C function named "f" would come back as the type "float".
  const std::unique_ptr<char, void (*)(void*)> readable(
      name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr)
                             : nullptr,
      std::free);
  return readable ? readable.get() : name;
}

}  // namespace ablab
