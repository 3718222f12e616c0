# Speculative modes against prose, a code edit and a long copy. The generated model only repeats
# itself: give a trained one with --set bench.model=PATH.
upstream:
  url: https://github.com/ggml-org/llama.cpp
arms:
  - {name: none}
  - {name: ngram-simple, args: [--spec-type, ngram-simple]}
  - {name: ngram-mod, args: [--spec-type, ngram-mod]}
bench:
  kind: llama-server
  model: synthetic/135m-q4_0
  metrics: [generation]
  workloads:
    - name: prose
      messages: [{role: user, content: Describe a harbour at dawn to somebody who has never seen the sea.}]
    - {name: code-edit, prompt_file: prompts/code-edit.txt}
    - {name: long-copy, prompt_file: prompts/long-copy.txt}
tiers: best
measure: {margin: 3%}
