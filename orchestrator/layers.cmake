# Fails the build if a folder includes another that is not on a lower row. The pure folders lie
# below exec and platform, so they cannot start a process or read a file.
# Run as: cmake -DROOT=<this folder> -P layers.cmake
cmake_minimum_required(VERSION 3.22)

set(rows
    "cli"
    "jobs"
    "pipeline"
    "llama"
    "ggml"
    "bench"
    "source build profile"
    "git binary store slurm ssh gpu"
    "exec"
    "platform"
    "audit"
    "report experiment planner search"
    "analysis"
    "judge"
    "record"
    "stats"
    "base")

set(depth 0)
foreach(row IN LISTS rows)
  math(EXPR depth "${depth} + 1")
  separate_arguments(row)
  foreach(folder IN LISTS row)
    set(depth_of_${folder} ${depth})
  endforeach()
endforeach()

file(GLOB files RELATIVE ${ROOT} ${ROOT}/*/*.[ch] ${ROOT}/*/*.[ch]pp)
foreach(file IN LISTS files)
  get_filename_component(folder ${file} DIRECTORY)
  if(NOT depth_of_${folder})
    message(FATAL_ERROR "${folder}/ is in no row of layers.cmake. Add it to one.")
  endif()
  file(STRINGS ${ROOT}/${file} includes REGEX "^#include \".*/")
  foreach(include IN LISTS includes)
    string(REGEX MATCH "\"([^/]*)/" ignored "${include}")
    set(used ${CMAKE_MATCH_1})
    if(NOT used STREQUAL folder AND NOT depth_of_${used} GREATER depth_of_${folder})
      message(SEND_ERROR "${file} must not include ${used}/, which is not below it in layers.cmake.")
    endif()
  endforeach()
endforeach()
