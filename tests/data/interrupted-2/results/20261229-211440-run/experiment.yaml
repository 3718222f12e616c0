name: run
upstream:
  url: /mnt/upstream
  ref: 01d919e67f2a5fb0c65f4daab053f67ebabdaab6
  contains: [c30134cf64c84051ebc267326799156df8ff245d]
  patches: [patches/1/common.patch]
arms:
  - name: without
  - name: with
    apply: [patches/2/faster.patch]
build:
  cmake:
    CMAKE_BUILD_TYPE: "Debug"
  timeout: 21600s
bench:
  kind: command
  run: ["{source}/bench", /mnt, "{size}"]
  metrics:
    - name: rate
      regex: rate=(\S+)
      better: higher
      unit: ops/s
  output: close
  params:
    size: [small, large]
predict:
  - effect: gain
    at_least: 5%
measure:
  margin: 2%
  budget: 1200s
  timeout: 1800s
  min_pairs: 6
  max_pairs: 2048
  seed: 7
  schedule: auto
checks:
  - name: test
    run: [test, -e, "{source}/note"]
