name: compare
arms:
  - name: sleep 0.1
    run: [sleep, 0.1]
  - name: ./flaky
    run: [/fixture/flaky]
  - name: sleep 0.2
    run: [sleep, 0.2]
build:
  timeout: 21600s
bench:
  kind: command
  directory: /fixture
  inherit_env: true
  output: close
measure:
  margin: 1%
  budget: 60s
  timeout: 1800s
  min_pairs: 6
  max_pairs: 6
  seed: 1
  schedule: auto
