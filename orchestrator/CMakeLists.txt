file(GLOB core_sources CONFIGURE_DEPENDS */*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/cli/[^/]*$")
add_library(ablab_core STATIC ${core_sources})
target_include_directories(ablab_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(ablab_core PUBLIC ABLAB_VERSION="${PROJECT_VERSION}")
target_link_libraries(
  ablab_core
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE Boost::filesystem $<TARGET_NAME_IF_EXISTS:Boost::process> OpenSSL::Crypto
          Iconv::Iconv PkgConfig::Archive PkgConfig::Libraries Threads::Threads)
target_precompile_headers(ablab_core PRIVATE <algorithm> <filesystem> <functional> <map> <optional>
                          <fmt/format.h>)

add_custom_target(ablab_layers COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} -P
                                       ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake)

# These are preloaded into the programs that are measured.
set(sampler_sources profile/sampler.c)
set(check_sources ggml/check.c ggml/check_plan.c ggml/difference.c ggml/sensitivity.c)
set(hooks_sources llama/hooks.c llama/lockstep.c llama/logits.c ${check_sources})
set(ops_sources ggml/ops.c ${check_sources})
set(quantizer_sources ggml/quantizer.c)
set(log_flush_sources llama/log_flush.c)
foreach(name sampler hooks ops quantizer log_flush)
  add_library(ablab_${name} MODULE ${${name}_sources})
  set_target_properties(ablab_${name} PROPERTIES UNITY_BUILD OFF)
  target_include_directories(ablab_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(ablab_${name} PRIVATE _GNU_SOURCE)
  target_link_libraries(ablab_${name} PRIVATE ${CMAKE_DL_LIBS} Threads::Threads m rt -s)
  list(APPEND preloaded_names ${name})
  list(APPEND preloaded_files $<TARGET_FILE:ablab_${name}>)
endforeach()

file(GLOB demo_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/experiments/demo/*.* ${PROJECT_SOURCE_DIR}/patches/demo-*.patch)
list(TRANSFORM demo_files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE demo_paths)
add_custom_command(
  OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} "-DNAMES=${demo_files};${preloaded_names}"
          "-DFILES=${demo_paths};${preloaded_files}"
          -DOUTPUT=embedded.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${demo_paths} ${preloaded_files} embed.cmake
  VERBATIM)
target_sources(ablab_core PRIVATE embedded.cpp)
set_source_files_properties(embedded.cpp PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings
                                                    SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(ablab ${cli_sources})
target_link_libraries(ablab PRIVATE ablab_core CLI11::CLI11)
add_dependencies(ablab ablab_layers)
unite_by_folder(ablab_core ablab)
if(ABLAB_SANITIZE)
  target_sources(ablab_core INTERFACE platform/sanitizers.cpp)
  set_source_files_properties(platform/sanitizers.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  # It holds the workload that `doctor` times, which would take minutes.
  set_source_files_properties(cli/doctor.cpp PROPERTIES COMPILE_OPTIONS -O1)
endif()
include(install.cmake)
