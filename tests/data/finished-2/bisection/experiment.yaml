name: search
upstream:
  url: /fixture/upstream
  ref: ec6dd97f40f4bfd9d8de66d1877d5ec8be458dee
  patches: [patches/1/common.patch]
arms:
  - name: without
    ref: ec6dd97f40f4bfd9d8de66d1877d5ec8be458dee
  - name: with
    ref: 2719ffb2d31e4a2ea037312d910ec205234d72ef
build:
  timeout: 21600s
bench:
  kind: command
  run: ["{source}/bench", /fixture]
  metrics:
    - name: rate
      regex: rate=(\S+)
      better: higher
      unit: ops/s
  output: close
measure:
  margin: 1%
  budget: 1200s
  timeout: 1800s
  min_pairs: 6
  max_pairs: 6
  seed: 8
  schedule: auto
