name: search
upstream:
  url: /fixture/upstream
  ref: 7cce5f677fef5a2c5f30da1862b6614c89dbaadb
  patches: [patches/1/common.patch]
arms:
  - name: 7cce5f677fef
    ref: 7cce5f677fef5a2c5f30da1862b6614c89dbaadb
  - name: 01d919e67f2a
    ref: 01d919e67f2a5fb0c65f4daab053f67ebabdaab6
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
  seed: 1
  schedule: auto
