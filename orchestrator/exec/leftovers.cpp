#include "exec/leftovers.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "exec/spawn.hpp"
#include "platform/signals.hpp"

namespace ablab {

Leftovers::Leftovers(Lineage lineage, const std::array<int, 2>& pipes) : m_lineage(lineage) {
  const Descriptor null(open("/dev/null", O_RDWR | O_CLOEXEC));
  // `cat` drains each pipe. Otherwise a server would block on a full pipe, or get SIGPIPE.
  for (const int pipe : pipes) {
    const int input = pipe < 0 ? null.number() : pipe;
    fcntl(input, F_SETFL, 0);
    m_readers.push_back(spawn({.argv = {"/bin/cat"}}, {input, null.number(), null.number()}));
    // Register the leftover processes with the watchdog, which kills them if ablab dies. It needs a
    // group id. Pass that of `cat`, as the ended command's id may have been reused.
    watch_group(m_readers.back(), lineage);
  }
}

Leftovers::~Leftovers() {
  for (const int reader : m_readers) {
    end_group(reader, m_lineage);
    forget_group(reader);
  }
}

bool Leftovers::has_program_in(const fs::path& folder) const {
  return std::ranges::any_of(find_descendants(m_lineage), [&](int id) {
    std::error_code gone;
    return is_inside(fs::read_symlink(fmt::format("/proc/{}/exe", id), gone), folder);
  });
}

}  // namespace ablab
