#include "bench/complaints.hpp"

namespace ablab {

Strings find_complaints(const ProcessResult& finished) {
  constexpr size_t k_searched_bytes = 65536;
  constexpr size_t k_max_complaints = 8;
  constexpr size_t k_max_line_bytes = 160;
  const std::string trouble =
      R"(\b(error|fatal|fail(ed|ure)|cannot|can't|could ?n[o']t|unable to|no such|not found|denied|)"
      R"(invalid|unsupported|not supported|unknown option|unrecogni[sz]ed|usage:|exception|)"
      R"(segmentation fault|bus error|illegal instruction|core dumped|killed|out of memory|timed out|)"
      R"(traceback|panic(ked)?|abort(ed|ing))(?!\w|\s*[:=]?\s*[-+]?(\d+[.e]|0\b)))";
  Strings complaints;
  // On stdout, a word such as "error" may be mere data, so it counts only at the start of a line.
  for (const auto& [text, lead] : {std::pair(&finished.err, R"((?i)(?<!\b0 )(?<!\bno ))"),
                                   std::pair(&finished.out, R"((?i)\A\W*([\w./-]+: )?)")}) {
    for (const std::string& whole :
         split(std::string_view(*text).substr(0, k_searched_bytes), '\n')) {
      const std::string line = whole.substr(0, k_max_line_bytes);
      if (complaints.size() < k_max_complaints && !search(line, lead + trouble).empty()) {
        add_unique(
            complaints,
            printable(trim(replace_pattern(line, R"((?<!\S)(?!0\b[^\d.:/])\S*[/\d]\S*)", "…"))));
      }
    }
  }
  return complaints;
}

}  // namespace ablab
