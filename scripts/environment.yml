# What builds and runs ablab, from conda-forge. scripts/install and scripts/test --latest read it.
channels: [conda-forge]
dependencies:
  - gxx
  - cmake
  - ninja
  - pkg-config
  - cli11
  - elfutils
  - fmt
  - libarchive
  - libboost-devel
  - libgit2
  - nlohmann_json
  - openssl
  - yaml-cpp
  - zlib
  - zstd
  - bubblewrap
  - ccache
  - curl
  - git
