// Settings for builds with ABLAB_SANITIZE, which links this file into every program.
#ifdef __SANITIZE_ADDRESS__

// Limit the freed memory that ASan holds back, to keep ablab small. Children are forked from ablab,
// so a large ablab would distort the memory use and times that the tests measure.
extern "C" const char* __asan_default_options() {
  return "quarantine_size_mb=8:print_suppressions=0";
}

// libgit2 1.5 leaks the regexes with which it matches its configuration.
extern "C" const char* __lsan_default_suppressions() {
  return "leak:libpcre2";
}

#endif
