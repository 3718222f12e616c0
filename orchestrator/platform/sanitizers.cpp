// Settings for builds with ABLAB_SANITIZE, which links this file into every program.
#ifdef __SANITIZE_ADDRESS__

// Every child starts as a copy of ablab, so a large ablab would disturb what the tests measure.
extern "C" const char* __asan_default_options() {
  return "quarantine_size_mb=8:print_suppressions=0";
}

// libgit2 1.5 does not free what it matches its settings with.
extern "C" const char* __lsan_default_suppressions() {
  return "leak:libpcre2";
}

#endif
