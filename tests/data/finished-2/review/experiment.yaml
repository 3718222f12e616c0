name: edits
upstream:
  url: /fixture/demo
  ref: 14effeefc873cfd85ac065ec1c2c6989b2fdc639
arms:
  - name: without
    ref: 14effeefc873cfd85ac065ec1c2c6989b2fdc639
  - name: with
    apply: [patches/1/uncommitted.patch]
build:
  timeout: 21600s
bench:
  kind: llama-bench
  cells:
    - tier: haswell
      model: synthetic/135m-q4_0
      test: tg2
  output: close
tiers: [haswell]
measure:
  margin: 1%
  budget: 100s
  timeout: 1800s
  min_pairs: 6
  max_pairs: 6
  seed: 1
  schedule: auto
