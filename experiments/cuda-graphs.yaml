# CUDA graphs save launches, so generation should gain most. With several cards, add bench.device.
upstream:
  url: https://github.com/ggml-org/llama.cpp
arms:
  - {name: without, cmake: {GGML_CUDA_GRAPHS: OFF}}
  - {name: with, cmake: {GGML_CUDA_GRAPHS: ON}}
bench:
  backend: cuda
  model: synthetic/1b-q4_k_m
predict:
  - {tests: [tg128], effect: gain}
