name: tiers
upstream:
  url: /fixture/demo
  ref: 14effeefc873cfd85ac065ec1c2c6989b2fdc639
arms:
  - name: without
  - name: with
    apply: [patches/1/f16c.patch]
build:
  timeout: 21600s
bench:
  kind: llama-bench
  model: [synthetic/tiny-q4_0]
  threads: [1]
  tests: [tg4]
  output: close
predict:
  - effect: none
    lacks: [F16C]
    why: the patch is compiled out
  - effect: gain
    features: [F16C]
    why: an instruction replaces loads from a table
measure:
  margin: 5%
  budget: 30s
  timeout: 1800s
  min_pairs: 6
  max_pairs: 8
  seed: 1
  schedule: auto
