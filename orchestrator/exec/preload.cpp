#include "exec/preload.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/embedded.hpp"

namespace ablab {

void preload(Command& command, const std::string& library) {
  // A file in memory has a path without spaces, which LD_PRELOAD cannot take, and no mount option
  // forbids running it.
  static std::map<std::string, Descriptor> files;
  if (!files.contains(library)) {
    const std::string_view bytes = embedded_files().at(library);
    Descriptor file(memfd_create("ablab-preload", MFD_CLOEXEC));
    if (write(file.number(), bytes.data(), bytes.size()) != std::ssize(bytes)) {
      throw_system_error("cannot provide the library " + library);
    }
    files.emplace(library, std::move(file));
  }
  std::string& list = command.environment["LD_PRELOAD"];
  list = trim(fmt::format("{} /proc/{}/fd/{}", list, fs::read_symlink("/proc/self").string(),
                          files.at(library).number()));
  // A program under AddressSanitizer would refuse to start after another library.
  command.environment["ASAN_OPTIONS"] += ":verify_asan_link_order=0";
}

}  // namespace ablab
