# Writes OUTPUT, a source file that holds the FILES under their NAMES, so that ablab is one program.
set(entries "")
foreach(name file IN ZIP_LISTS NAMES FILES)
  file(READ ${file} content HEX)
  file(SIZE ${file} size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" content "${content}")
  string(APPEND entries "      {\"${name}\", {\"${content}\", ${size}}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"base/embedded.hpp\"

const std::map<std::string, std::string_view>& ablab::embedded_files() {
  static const std::map<std::string, std::string_view> k_files{
${entries}  };
  return k_files;
}
")
