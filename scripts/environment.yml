# The conda-forge packages that build and run ablab. scripts/install takes these versions, and
# scripts/test --latest takes the newest.
channels: [conda-forge]
dependencies:
  - gxx=16
  - binutils
  - cmake=4
  - ninja
  - pkg-config
  - cli11=2
  - elfutils
  - fmt=12
  - libarchive
  - libboost-devel=1.91
  - libgit2=1.9
  - nlohmann_json
  - openssl
  - yaml-cpp
  - zlib
  - zstd
  - bubblewrap
  - ccache
  - curl
  - git
