find_package(Catch2 REQUIRED)

# A program that does a known amount of a known kind of work.
add_executable(ablab_workload support/workload.c)

add_executable(ablab_killer support/killer.c)
target_compile_definitions(ablab_killer PRIVATE _GNU_SOURCE)

add_library(ablab_llama_faults MODULE support/llama_faults.c)
target_compile_definitions(ablab_llama_faults PRIVATE _GNU_SOURCE)
target_include_directories(ablab_llama_faults PRIVATE ../orchestrator)
target_link_libraries(ablab_llama_faults PRIVATE ${CMAKE_DL_LIBS})

add_executable(ablab_fake_server support/fake_server/main.cpp)
target_link_libraries(ablab_fake_server PRIVATE ablab_core Boost::headers)
target_compile_options(ablab_fake_server PRIVATE -O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(ablab_test_support STATIC ${support_sources})
target_include_directories(ablab_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ablab_test_support PUBLIC ablab_core)
target_compile_definitions(
  ablab_test_support
  PUBLIC ABLAB_SOURCE_DIR="${PROJECT_SOURCE_DIR}" ABLAB_PROGRAM="$<TARGET_FILE:ablab>"
         ABLAB_WORKLOAD="$<TARGET_FILE:ablab_workload>"
         ABLAB_KILLER="$<TARGET_FILE:ablab_killer>"
         ABLAB_LLAMA_FAULTS="$<TARGET_FILE:ablab_llama_faults>"
         ABLAB_FAKE_SERVER="$<TARGET_FILE:ablab_fake_server>")
add_dependencies(ablab_test_support ablab ablab_workload ablab_killer ablab_llama_faults
                 ablab_fake_server)

file(GLOB benchmark_sources CONFIGURE_DEPENDS benchmarks/*.cpp)
add_executable(ablab_benchmark ${benchmark_sources})
target_link_libraries(ablab_benchmark PRIVATE ablab_test_support)

file(GLOB test_sources CONFIGURE_DEPENDS unit/*.cpp integration/*.cpp e2e/*.cpp)
if(CMAKE_CROSSCOMPILING)
  list(FILTER test_sources INCLUDE REGEX "/unit/[^/]*$")
elseif(ABLAB_SANITIZE)
  # These mostly repeat the paths of the others, with other git histories and CMake projects.
  list(FILTER test_sources EXCLUDE REGEX "/e2e/(arms|bisect|builds|checks|faults|pins|twins)\\.cpp$")
endif()
add_library(ablab_difference OBJECT ../orchestrator/ggml/difference.c)
target_include_directories(ablab_difference PRIVATE ../orchestrator)
add_executable(ablab_tests ${test_sources} $<TARGET_OBJECTS:ablab_difference>)
target_link_libraries(ablab_tests PRIVATE ablab_test_support Catch2::Catch2WithMain)
target_compile_options(ablab_tests PRIVATE -O0)
target_precompile_headers(ablab_tests PRIVATE support/test.hpp support/sandbox.hpp)
unite_by_folder(ablab_test_support ablab_benchmark ablab_tests)

# Without ABLAB_FUZZ it is only compiled, so that it keeps up with the code.
add_library(ablab_fuzz_entry OBJECT fuzz/fuzz.cpp)
target_link_libraries(ablab_fuzz_entry PUBLIC ablab_core)
target_compile_definitions(ablab_fuzz_entry PRIVATE ABLAB_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
if(ABLAB_FUZZ)
  add_executable(ablab_fuzz)
  target_link_libraries(ablab_fuzz PRIVATE ablab_fuzz_entry -fsanitize=fuzzer)
endif()

include(Catch)
if(ABLAB_ALLOW_SKIPS)
  set(test_properties TIMEOUT 900 SKIP_REGULAR_EXPRESSION "SKIPPED:")
else()
  set(test_properties TIMEOUT 900 FAIL_REGULAR_EXPRESSION "SKIPPED:")
endif()
# Tests tagged [slow] spend their time in other programs or in repeating themselves, so running them
# again under the sanitizers would show nothing new.
if(ABLAB_SANITIZE)
  set(left_out "~[slow]")
endif()
catch_discover_tests(ablab_tests TEST_SPEC "~[alone]${left_out}" PROPERTIES ${test_properties})
catch_discover_tests(ablab_tests TEST_SPEC "[alone]${left_out}" PROPERTIES ${test_properties} RUN_SERIAL ON)
