// Settings for builds with ABLAB_SANITIZE, which links this file into every program.
#ifdef __SANITIZE_ADDRESS__

// Keep the quarantine small. Every child starts as a fork of ablab, so a large ablab would disturb
// what the tests measure.
extern "C" const char* __asan_default_options() {
  return "quarantine_size_mb=8:print_suppressions=0";
}

// libgit2 1.5 leaks the regexes with which it matches its configuration.
extern "C" const char* __lsan_default_suppressions() {
  return "leak:libpcre2";
}

#endif
