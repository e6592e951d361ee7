# Sourced by the other scripts. Tools live in the user's cache folder, keyed by their lock files in tools/, so a clean
# checkout reuses them.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/loopback

fail() {
  echo "$*" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

# alone FILE COMMAND… waits for others that hold the lock on FILE, since two installs in one folder wreck each other.
# macOS has no flock command.
alone() {
  {
    if has flock; then flock 9; else perl -e 'flock STDIN, 2 or die $!' <&9; fi
    "${@:2}" 9>&-
  } 9>>"$1"
}

# Environments hold their own path and cannot be moved into place, so a marker flags an interrupted install.
is_whole() {
  [[ -d $1 && ! -e $1.partial ]]
}

# cached DIR INSTALLER ARGS… runs `INSTALLER DIR ARGS…` unless DIR is there whole.
cached() {
  is_whole "$1" && return
  mkdir -p "$cache"
  alone "$1.lock" install_unless_whole "$@"
}

install_unless_whole() {
  local dir=$1 installer=$2
  shift 2
  is_whole "$dir" && return
  echo "Setting up $dir" >&2
  touch "$dir.partial"
  rm -rf "$dir"
  "$installer" "$dir" "$@" >&2 || fail "Could not set up $dir."
  rm "$dir.partial"
}

conda_platform() {
  case $(uname -sm) in
    "Linux x86_64") echo linux-64 ;;
    "Linux aarch64") echo linux-aarch64 ;;
    "Darwin x86_64") echo osx-64 ;;
    "Darwin arm64") echo osx-arm64 ;;
  esac
}

# lock_of REGISTRY NAME prints the file that pins a tool. A conda platform that has none gets the wanted versions.
lock_of() {
  local base=$root/tools/$1/$2
  case $1 in
    cargo) echo "$base/Cargo.lock" ;;
    npm) echo "$base/package-lock.json" ;;
    pypi) echo "$base.lock" ;;
    conda) [[ -e $base.$(conda_platform).lock ]] && echo "$base.$(conda_platform).lock" || echo "$base.txt" ;;
  esac
}

# folder_of REGISTRY NAME prints where that tool is, or will be.
folder_of() {
  echo "$cache/$2-$(cksum <"$(lock_of "$1" "$2")" | cut -d' ' -f1)"
}

conda_tool() {
  command -v micromamba || command -v mamba || command -v conda
}

# Each installer below takes DIR LOCK.

from_conda() {
  local tool
  tool=$(conda_tool) || fail "Install micromamba, mamba or conda, which is needed to get: $2"
  [[ $2 == *.lock ]] || echo "This platform has no lock file, so the dependencies of $2 are the newest that fit."
  "$tool" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge --file "$2"
}

# The constraints pin what pip fetches to build a package that has no wheel.
from_pypi() {
  python3 -m venv "$1" &&
    PIP_CONSTRAINT=$2 PIP_BUILD_CONSTRAINT=$2 "$1/bin/pip" install --quiet --disable-pip-version-check --no-deps -r "$2"
}

from_npm() {
  mkdir "$1" && cp "$2" "$(dirname "$2")/package.json" "$1" &&
    npm ci --prefix "$1" --no-audit --no-fund && ln -s node_modules/.bin "$1/bin"
}

from_cargo() (
  # worker-build links OpenSSL on Linux. A conda toolchain brings one, so the system needs no headers for it.
  sysroot=$(rustc --print sysroot)
  if [[ -d $sysroot/include/openssl ]]; then
    export OPENSSL_DIR=$sysroot RUSTFLAGS="-Clink-arg=-Wl,-rpath,$sysroot/lib"
  fi
  cargo build --locked --manifest-path "$(dirname "$2")/Cargo.toml" --target-dir "$1/target" \
    --package wasm-bindgen-cli --bin wasm-bindgen --package worker-build --bin worker-build &&
    mkdir "$1/bin" && mv "$1"/target/debug/{wasm-bindgen,worker-build} "$1/bin" && rm -r "$1/target"
)
