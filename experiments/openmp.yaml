# OpenMP against ggml's own thread pool.
upstream:
  url: https://github.com/ggml-org/llama.cpp
arms:
  - {name: openmp, cmake: {GGML_OPENMP: ON}}
  - {name: pool, cmake: {GGML_OPENMP: OFF}}
tiers: best
