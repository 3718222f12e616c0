upstream: {url: upstream, patches: common.patch}
bench:
  kind: command
  run: ["{source}/bench", "{experiment}"]
  metrics: {name: rate, regex: 'rate=(\S+)', better: higher, unit: ops/s}
