# What the physical batch size does to prompt processing, and that it leaves the output alone.
upstream:
  url: https://github.com/ggml-org/llama.cpp
arms:
  - {name: ub512, args: [-ub, "512"]}
  - {name: ub128, args: [-ub, "128"]}
  - {name: ub32, args: [-ub, "32"]}
build:
  targets: [llama-bench, llama-perplexity]
bench:
  tests: [pp512]
tiers: best
checks:
  - name: perplexity
    run: ["{build}/bin/llama-perplexity", -m, "{model}", -f, "{experiment}/prompts/long-copy.txt",
          -c, "32", "{args}"]
    per_tier: true
    regex: 'PPL = ([0-9.]+)'
    tolerance: 0.5%
