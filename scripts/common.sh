# Sourced by the other scripts.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_folder=$root/build
as_root=()
((EUID == 0)) || as_root=(sudo)

# Installs those of the named Debian packages that are missing.
install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so these packages are taken to be installed: $*" >&2
    return
  fi
  local missing=() package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing missing packages: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

install_build_packages() {
  if grep -qsE '^(VERSION|UBUNTU)_CODENAME=(bullseye|focal|jammy)' /etc/os-release; then
    echo "ablab needs Boost 1.81, which this release lacks. Run scripts/install instead." >&2
    exit 1
  fi
  # Debian 12's default Boost is too old for Boost.Process v2.
  local boost=
  if grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release; then boost=1.81; fi
  install_missing g++ binutils cmake ninja-build ccache bubblewrap git pkg-config ca-certificates catch2 \
    "libboost$boost-dev" "libboost-filesystem$boost-dev" curl libarchive-dev libcli11-dev libelf-dev libfmt-dev \
    libgit2-dev libssl-dev libyaml-cpp-dev nlohmann-json3-dev zlib1g-dev
  # From 1.86 on, Boost.Process is a compiled library with a package of its own.
  if (($(sed -n 's/^#define BOOST_VERSION //p' /usr/include/boost/version.hpp 2>/dev/null) + 0 >= 108600)); then
    install_missing libboost-process-dev
  fi
}

conda_packages() {
  sed -n 's/^  - //p' "$root/scripts/environment.yml"
}

# Makes a conda environment in the first argument, with the packages that follow, unless it exists.
create_environment() {
  local folder=$1 conda
  shift
  [[ $(cat "$folder/packages" 2>/dev/null) != "$*" ]] || return 0
  conda=$(type -P micromamba || type -P mamba || type -P conda || true)
  if [[ -z $conda ]]; then
    echo "This needs micromamba, mamba or conda on the PATH. micromamba is a single file," \
      "and needs no root: see https://mamba.readthedocs.io." >&2
    exit 1
  fi
  [[ ! -d $folder/conda-meta ]] || rm -rf "$folder"
  "$conda" create -y -q -p "$folder" --override-channels -c conda-forge "$@" >&2
  echo "$*" >"$folder/packages"
}

# Prints the folder of a minimal Debian of the given release, with the given packages.
bare_system() {
  local system=${XDG_CACHE_HOME:-$HOME/.cache}/ablab-ci/bare-$1
  if [[ ! -e $system/finished ]]; then
    "${as_root[@]}" rm -rf "$system"
    mkdir -p "$system"
    "${as_root[@]}" debootstrap --variant=minbase --include="$2" "$1" "$system" >/dev/null || exit
    "${as_root[@]}" touch "$system/finished"
  fi
  echo "$system"
}

# Configures the build folder with the given options, keeping the generator of an existing one.
configure() {
  local generator=(-G Ninja)
  [[ ! -f $build_folder/CMakeCache.txt ]] || generator=()
  cmake -S "$root" -B "$build_folder" "${generator[@]}" \
    -DABLAB_LARGE_UNITS="${ABLAB_LARGE_UNITS:-OFF}" -DABLAB_STATIC_LIBARCHIVE=OFF "$@" >&2
}

build() {
  cmake --build "$build_folder" --parallel "$(nproc)" "$@" >&2
}
