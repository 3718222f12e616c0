name: search
upstream:
  url: /fixture/upstream
  ref: ec6dd97f40f4bfd9d8de66d1877d5ec8be458dee
  patches: [patches/1/common.patch]
arms:
  - name: ec6dd97f40f4
    ref: ec6dd97f40f4bfd9d8de66d1877d5ec8be458dee
  - name: 08c1ad25dd4e
    ref: 08c1ad25dd4ee77ba6ff4a7aadeed64868e66c17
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
  seed: 3
  schedule: auto
