# A small subject with llama.cpp's outward conventions: a llama-bench that loads the best of the
# libggml-cpu-*.so modules that it finds.
cmake_minimum_required(VERSION 3.20)
project(demo C)

option(GGML_CPU_ALL_VARIANTS "Build a module for each CPU variant" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra)

add_library(ggml-base SHARED half.c model.c)
add_library(llama SHARED llama.c)
add_executable(llama-bench llama-bench.c backend.c)
target_link_libraries(llama-bench PRIVATE llama ggml-base ${CMAKE_DL_LIBS})

set(flag_of_AVX -mavx)
set(flag_of_AVX2 -mavx2)
set(flag_of_F16C -mf16c)
set(flag_of_FMA -mfma)
set(flag_of_DOTPROD -march=armv8.2-a+dotprod)
set(flag_of_FP16_VECTOR_ARITHMETIC -march=armv8.2-a+dotprod+fp16)

function(add_cpu_module name)
  # The score must run on any CPU, so it is compiled without the features' flags.
  add_library(${name}-feats OBJECT score.c)
  set_target_properties(${name}-feats PROPERTIES POSITION_INDEPENDENT_CODE ON)
  add_library(${name} MODULE kernel.c)
  target_link_libraries(${name} PRIVATE ggml-base ${name}-feats)
  foreach(feature ${ARGN})
    target_compile_definitions(${name}-feats PRIVATE GGML_${feature})
    target_compile_options(${name} PRIVATE ${flag_of_${feature}})
  endforeach()
  add_dependencies(llama-bench ${name})
endfunction()

if(NOT GGML_CPU_ALL_VARIANTS)
  add_cpu_module(ggml-cpu)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_cpu_module(ggml-cpu-sandybridge AVX)
  add_cpu_module(ggml-cpu-ivybridge AVX F16C)
  add_cpu_module(ggml-cpu-haswell AVX F16C FMA AVX2)
else()
  add_cpu_module(ggml-cpu-armv8.0_1)
  add_cpu_module(ggml-cpu-armv8.2_1 DOTPROD)
  add_cpu_module(ggml-cpu-armv8.2_2 DOTPROD FP16_VECTOR_ARITHMETIC)
endif()
