#include "binary/kernels.hpp"

#include <set>

#include "base/hash.hpp"
#include "binary/elf_file.hpp"
#include "exec/process.hpp"

namespace ablab {
namespace {

/// Maps each GPU kernel's name to digests of its code, one for each GPU architecture. Static
/// kernels in different source files can share a name, which adds more digests.
using Kernels = std::map<std::string, std::multiset<std::string>>;

/// Finds the embedded shaders, which are arrays that start with SPIR-V's magic number.
Kernels read_shaders(const ElfFile& elf) {
  Kernels shaders;
  for (const Symbol& variable : elf.variables()) {
    if (const std::string value = elf.value_of(variable); value.starts_with("\x03\x02\x23\x07")) {
      shaders[replace_pattern(shown_name(variable.name), R"(_data\z)", "")].insert(
          hash_parts({value}));
    }
  }
  return shaders;
}

void add_machine_code(const fs::path& cubin, Kernels& kernels) {
  const ElfFile elf(cubin);
  for (const auto& [section, bytes] : elf.sections()) {
    if (const Strings name = search(section, R"(\A\.(?:text|nv\.constant\d+)\.(.+))");
        !name.empty()) {
      kernels[shown_name(name[1])].insert(hash_parts({std::string(bytes)}));
    }
  }
}

void add_ptx(const fs::path& ptx, Kernels& kernels) {
  std::string name;
  std::string body;
  for (const std::string& line : split(read_file(ptx), '\n')) {
    if (const size_t entry = line.find(".entry "); entry != std::string::npos) {
      name = search(line.substr(entry), R"( ([\w$]*))").at(1);
      body.clear();
    }
    body += line;
    if (line == "}" && !name.empty()) {
      // Drop label numbers. They count up through the file, so editing one kernel renumbers others.
      kernels[shown_name(std::exchange(name, ""))].insert(
          hash_parts({replace_pattern(body, R"((BB|depot|callseq |str\$)\d+)", "$1")}));
    }
  }
}

void add_cuda_kernels(const fs::path& file, const fs::path& cuobjdump, const fs::path& scratch,
                      Kernels& kernels) {
  const ScratchFolder folder(scratch);
  for (const char* flag : {"-xelf", "-xptx"}) {
    // The exit status is ignored, since cuobjdump fails if the file has no code of that kind.
    run({.argv = {cuobjdump.string(), flag, "all", file.string()},
         .environment = inherit({"PATH"}),
         .folder = folder.path()});
  }
  for (const auto& part : files_below(folder.path(), "")) {
    (part.second.extension() == ".ptx" ? add_ptx : add_machine_code)(part.second, kernels);
  }
}

}  // namespace

fs::path find_cuobjdump(const fs::path& nvcc) {
  std::error_code absent;
  for (const fs::path& program :
       {nvcc.parent_path() / "cuobjdump", find_program("cuobjdump").value_or(""),
        fs::path("/usr/local/cuda/bin/cuobjdump")}) {
    if (program.is_absolute() && fs::is_regular_file(program, absent)) {
      return program;
    }
  }
  return {};
}

void compare_kernels(const fs::path& baseline, const fs::path& file, const fs::path& cuobjdump,
                     const fs::path& scratch, FileChange& change) {
  const ElfFile old_elf(baseline);
  const ElfFile new_elf(file);
  Kernels before = read_shaders(old_elf);
  Kernels after = read_shaders(new_elf);
  const auto differs = [&](const char* section) {
    return old_elf.sections()[section] != new_elf.sections()[section];
  };
  const bool cuda_differs = differs(".nv_fatbin");
  const bool can_name_kernels = cuda_differs && !cuobjdump.empty();
  if (can_name_kernels) {
    add_cuda_kernels(baseline, cuobjdump, scratch, before);
    add_cuda_kernels(file, cuobjdump, scratch, after);
  }
  for (const auto& kernel : after) {
    before.try_emplace(kernel.first);
  }
  for (const auto& [name, digests] : before) {
    append(change.kernels, digests == after[name] ? Strings{} : Strings{name});
  }
  if (cuda_differs || differs(".hip_fatbin") || !change.kernels.empty()) {
    change.has_unseen_changes = true;
    const char* hint =
        cuda_differs && !can_name_kernels ? "; install cuobjdump to have the kernels named" : "";
    change.remark = change.kernels.empty() ? std::string("its GPU code differs") + hint : "";
  }
}

}  // namespace ablab
