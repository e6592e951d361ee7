# Sourced by the other scripts. Tools live in the user's cache folder, keyed by version, so a clean checkout reuses them.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/loopback

fail() {
  echo "$*" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

# cached NAME INSTALLER ARGS… runs `INSTALLER DIR ARGS…` unless DIR is there whole.
# Environments hold their own path and cannot be moved into place, so a marker flags an interrupted install.
cached() {
  local dir=$cache/$1 installer=$2
  shift 2
  [[ -d $dir && ! -e $dir.partial ]] && return
  echo "Setting up $dir" >&2
  mkdir -p "$cache"
  touch "$dir.partial"
  rm -rf "$dir"
  "$installer" "$dir" "$@" >&2 || fail "Could not set up $dir."
  rm "$dir.partial"
}

conda_tool() {
  command -v micromamba || command -v mamba || command -v conda
}

from_conda() {
  local tool
  tool=$(conda_tool) || fail "Install micromamba, mamba or conda, which is needed to get: ${*:2}"
  "$tool" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

from_pypi() {
  python3 -m venv "$1" && "$1/bin/pip" install --quiet --disable-pip-version-check "${@:2}"
}

from_npm() {
  npm install --prefix "$1" --no-audit --no-fund "${@:2}" && ln -s node_modules/.bin "$1/bin"
}

# from_crates DIR CRATE VERSION BINARY. Unoptimised, because these tools take far longer to build than to run.
from_crates() {
  CARGO_PROFILE_DEV_DEBUG=0 cargo install --locked --debug --root "$1" "$2" --version "$3" --bin "$4"
}
