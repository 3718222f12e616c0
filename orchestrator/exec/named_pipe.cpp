#include "exec/named_pipe.hpp"

#include <fcntl.h>
#include <sys/stat.h>

namespace ablab {

std::pair<ProcessResult, ProcessResult> run_piped(const Command& writer, const Command& reader,
                                                  const fs::path& pipe) {
  constexpr double k_poll_s = 0.002;
  if (mkfifo(pipe.c_str(), S_IRUSR | S_IWUSR) != 0) {
    throw_system_error("cannot make " + pipe.string());
  }
  // The timeouts add up, as the two programs may have to share one CPU.
  const double deadline_s = now_s() + writer.timeout_s + reader.timeout_s;
  Child writing(writer, {});
  Child reading(reader, {});
  while (now_s() < deadline_s) {
    const bool writes = writing.poll(now_s() + k_poll_s);
    const bool reads = reading.poll(now_s() + k_poll_s);
    if (!writes && !reads) {
      break;
    }
    if (!writes || !reads) {
      // One program has ended. Open both ends briefly, in case the other is blocked in open().
      const Descriptor both_ends(open(pipe.c_str(), O_RDWR | O_CLOEXEC));
    }
  }
  return {writing.finish(), reading.finish()};
}

}  // namespace ablab
