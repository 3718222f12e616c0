# llama.cpp PR 30270 made x86 builds with F16C convert fp16 in hardware instead of through a table.
# It is already in b11574, so the baseline is that release with the change reverted.
upstream:
  url: https://github.com/ggml-org/llama.cpp
  ref: b11574
change:
  revert: c28e174141dd
bench:
  model: synthetic/0.6b-q4_k_m
  tests: [pp512, tg128]
tiers: [sse42, sandybridge, ivybridge, piledriver, haswell, alderlake, cascadelake, sapphirerapids]
predict:
  - {tiers: [sse42, sandybridge], effect: none, why: no F16C}
  - {tiers: [ivybridge, piledriver], effect: gain, why: F16C without AVX2}
  - {tiers: [haswell, alderlake], effect: gain, why: "F16C and AVX2, the case that the PR names"}
  - {tiers: [cascadelake, sapphirerapids], effect: gain, less_than: haswell, why: also AVX-512}
measure:
  budget: 1h
