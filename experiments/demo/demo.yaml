# 'ablab demo' copies this folder and the patch to the cache, makes the folder a git repository
# and runs this file.
upstream:
  url: .
change:
  apply: ../../patches/demo-f16c.patch
bench:
  model: synthetic/tiny-q4_0
  tests: [tg4]
  threads: [1]
predict:
  - {lacks: [F16C], effect: none, why: the patch is compiled out}
  - {features: [F16C], effect: gain, why: an instruction replaces loads from a table}
measure:
  margin: 5%
  max_pairs: 12
  budget: 30s
