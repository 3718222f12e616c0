#include "exec/libraries.hpp"

#include "exec/process.hpp"

namespace ablab {

std::map<std::string, fs::path> linked_libraries(const fs::path& file, Command launch) {
  std::map<std::string, fs::path> libraries;
  launch.argv = {find_program("ldd").value_or("ldd").string(), file.string()};
  const ProcessResult listing = run(launch);
  for (const std::string& line : split(listing.out, '\n')) {
    const Strings entry = search(line, R"(\A\s*(\S+) => (?:not found|(.*) \(0x[0-9a-f]+\))\z)");
    if (!entry.empty()) {
      libraries[entry[1]] = fs::path(entry[2]).lexically_normal();
    }
  }
  return libraries;
}

Environment loader_trace_environment(const fs::path& folder) {
  return {{"LD_DEBUG", "files"}, {"LD_DEBUG_OUTPUT", (folder / "loader").string()}};
}

std::vector<fs::path> traced_libraries(const fs::path& folder) {
  constexpr std::string_view k_lead = "calling init: ";
  std::vector<fs::path> libraries;
  for (const auto& trace : fs::directory_iterator(folder)) {
    if (trace.path().stem() != "loader") {
      continue;
    }
    for (const std::string& line : split(read_file(trace.path()), '\n')) {
      const size_t at = line.find(k_lead);
      if (at != std::string::npos && at + k_lead.size() < line.size()) {
        add_unique(libraries, (folder / line.substr(at + k_lead.size())).lexically_normal());
      }
    }
  }
  return libraries;
}

}  // namespace ablab
