upstream: {url: upstream, ref: main, patches: common.patch, contains: main~1}
change: {apply: faster.patch}
build: {cmake: {CMAKE_BUILD_TYPE: Debug}}
bench:
  kind: command
  run: ["{source}/bench", "{experiment}", "{size}"]
  params: {size: [small, large]}
  metrics: {name: rate, regex: 'rate=(\S+)', better: higher, unit: ops/s}
predict: {effect: gain, at_least: 5%}
checks: {run: [test, -e, "{source}/note"]}
measure: {margin: 2%, seed: 7}
