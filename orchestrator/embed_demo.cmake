# Writes OUTPUT, a source file that holds the FILES under ROOT, so that `ablab demo` runs anywhere.
set(entries "")
foreach(name IN LISTS FILES)
  file(READ ${ROOT}/${name} content)
  string(APPEND entries "      {\"${name}\", R\"embedded(${content})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"cli/demo_files.hpp\"

const std::map<std::string, std::string>& ablab::cli::demo_files() {
  static const std::map<std::string, std::string> k_files{
${entries}  };
  return k_files;
}
")
