name: search
upstream:
  url: /fixture/upstream
  ref: 7cce5f677fef5a2c5f30da1862b6614c89dbaadb
  patches: [patches/1/common.patch]
arms:
  - name: 7cce5f677fef
    ref: 7cce5f677fef5a2c5f30da1862b6614c89dbaadb
  - name: ec6dd97f40f4
    ref: ec6dd97f40f4bfd9d8de66d1877d5ec8be458dee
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
  seed: 6
  schedule: auto
