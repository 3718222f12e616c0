#include "exec/preload.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/embedded.hpp"

namespace ablab {

namespace {

/// Puts the library in a memfd. A real file might be on a noexec mount, or have a space in its
/// path, which LD_PRELOAD cannot handle.
std::string library_in_memory(const std::string& library) {
  static std::map<std::string, Descriptor> files;
  if (!files.contains(library)) {
    const std::string_view bytes = embedded_files().at(library);
    Descriptor file(memfd_create("ablab-preload", MFD_CLOEXEC));
    if (write(file.number(), bytes.data(), bytes.size()) != std::ssize(bytes)) {
      throw_system_error("cannot provide the library " + library);
    }
    files.emplace(library, std::move(file));
  }
  return fmt::format("/proc/{}/fd/{}", fs::read_symlink("/proc/self").string(),
                     files.at(library).number());
}

/// A sandboxed command cannot see ablab's descriptors, so it needs a real file.
std::string library_in_sandbox(const std::string& library, const SandboxRules& rules) {
  if (!fs::exists(rules.libraries / library)) {
    write_file(rules.libraries / library, embedded_files().at(library));
  }
  return fmt::format("{}/{}", k_sandbox_libraries, library);
}

}  // namespace

void preload(Command& command, const std::string& library) {
  std::string& list = command.environment["LD_PRELOAD"];
  Strings paths = split_words(list);
  add_unique(paths, command.sandbox ? library_in_sandbox(library, *command.sandbox)
                                    : library_in_memory(library));
  list = join(paths, " ");
  // By default, AddressSanitizer refuses to start if another library is loaded before its own.
  command.environment["ASAN_OPTIONS"] += ":verify_asan_link_order=0";
}

}  // namespace ablab
