cmake_minimum_required(VERSION 3.22)
project(ablab VERSION 0.1.0 LANGUAGES C CXX)

option(ABLAB_TESTS "Build the tests and benchmarks" ON)
option(ABLAB_SANITIZE "Build with ASan and UBSan" OFF)
option(ABLAB_FUZZ "Instrument for libFuzzer, which needs Clang" OFF)
option(ABLAB_WERROR "Treat warnings as errors" OFF)
option(CMAKE_UNITY_BUILD "Compile each folder as one unit, which is several times quicker" ON)
option(ABLAB_LARGE_UNITS "Join folders into larger units, which halves a build from nothing" OFF)
option(ABLAB_STATIC_LIBARCHIVE "Link libarchive statically, as the portable archive needs" OFF)
option(ABLAB_ALLOW_SKIPS "Let a test be skipped when what it needs is not installed" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# ablab spends its time waiting for children, so higher levels would only slow its own build.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Designated initialisers leave out fields on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers $<$<BOOL:${ABLAB_WERROR}>:-Werror>)

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  # It fires for any function that takes a temporary key and returns a reference.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>)
endif()

if(ABLAB_SANITIZE)
  # Optimising instrumented code would take longer than the tests save.
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -g1 -D_GLIBCXX_ASSERTIONS")
  # The tests' C programs stay as they are: their memory and speed are what is measured.
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitizers}>")
  add_link_options("$<$<LINK_LANGUAGE:CXX>:${sanitizers}>")
  # GCC defines this by itself.
  add_compile_definitions($<$<COMPILE_LANG_AND_ID:CXX,Clang>:__SANITIZE_ADDRESS__>)
endif()

if(ABLAB_FUZZ)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fsanitize=fuzzer-no-link>)
endif()

find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS filesystem)
if(Boost_VERSION VERSION_GREATER_EQUAL 1.86)
  # From here on, Boost.Process v2 is a compiled library.
  find_package(Boost CONFIG REQUIRED COMPONENTS process)
endif()
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(Iconv REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Libraries REQUIRED IMPORTED_TARGET libgit2>=1.5 libelf yaml-cpp zlib)
pkg_check_modules(Archive REQUIRED IMPORTED_TARGET libarchive)
if(ABLAB_STATIC_LIBARCHIVE)
  # The shared library can need a newer glibc, for functions that ablab never calls.
  list(REMOVE_ITEM Archive_STATIC_LIBRARIES archive)
  set_property(TARGET PkgConfig::Archive PROPERTY INTERFACE_LINK_LIBRARIES
                                                  -l:libarchive.a ${Archive_STATIC_LIBRARIES})
  add_link_options(LINKER:--as-needed)
endif()

# Most of the time of a build, or of clang-tidy, goes on the libraries' headers and templates, which
# each translation unit reads again. Under CMAKE_UNITY_BUILD a unit is a folder, or one of these.
set(large_units
    "base|stats|record|judge|analysis|planner|search|report|audit"
    "experiment|platform|exec|git|binary|store|slurm|ssh|gpu"
    "source|build|profile|bench|ggml|llama|pipeline|jobs"
    "unit|integration")

function(unite_by_folder)
  foreach(target IN LISTS ARGN)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
    get_target_property(sources ${target} SOURCES)
    foreach(source IN LISTS sources)
      if(source MATCHES "([^/]+)/[^/]+$")
        set(unit ${CMAKE_MATCH_1})
        foreach(folders IN LISTS large_units)
          if(ABLAB_LARGE_UNITS AND unit MATCHES "^(${folders})$")
            string(REGEX MATCH "[a-z]+" unit "${folders}")
          endif()
        endforeach()
        # Clang's analyser looks into included sources only from a file with this word in its name.
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP UnifiedSource_${unit})
      endif()
    endforeach()
  endforeach()
endfunction()

add_subdirectory(orchestrator)
if(ABLAB_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
