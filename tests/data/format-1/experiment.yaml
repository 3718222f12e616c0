name: demo
upstream:
  url: demo
  ref: 54c7145b90b38e0a921a1d810231446d9482b8ba
arms:
  - name: without
  - name: with
    apply: [patches/1/demo-f16c.patch]
build:
  {}
bench:
  kind: llama-bench
  model: [synthetic/tiny-q4_0]
  tests: [tg4]
  threads: [1]
predict:
  - effect: none
    lacks: [F16C]
    why: the patch is compiled out
  - effect: gain
    features: [F16C]
    why: one instruction replaces eight loads from a table
measure:
  margin: 5%
  budget: 30s
  timeout: 1800s
  min_pairs: 6
  max_pairs: 6
  seed: 1
  schedule: auto
