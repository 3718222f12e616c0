# One tree under two compilers. To repeat a change under both, use `matrix` instead.
upstream:
  url: https://github.com/ggml-org/llama.cpp
arms:
  - {name: gcc, cmake: {CMAKE_C_COMPILER: gcc, CMAKE_CXX_COMPILER: g++}}
  - {name: clang, cmake: {CMAKE_C_COMPILER: clang, CMAKE_CXX_COMPILER: clang++}}
build:
  # Without libomp, clang would quietly use other threading code.
  cmake: {GGML_OPENMP: OFF}
bench:
  model: [synthetic/135m-q4_k_m, synthetic/135m-q8_0]
tiers: best
