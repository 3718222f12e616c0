name: e
upstream:
  url: /fixture/r
  ref: 938dd46d07fadf259ca92f0ff893466d8f6637dd
arms:
  - name: without
  - name: with
    apply: [patches/1/x.patch]
build:
  timeout: 21600s
bench:
  kind: command
  run: ["{build}/bench"]
  metrics:
    - name: cost
      regex: cost=([0-9.]+)
      better: lower
  output: close
measure:
  margin: 1%
  budget: 15s
  timeout: 1800s
  min_pairs: 6
  max_pairs: 2048
  seed: 1
  schedule: auto
