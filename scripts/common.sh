# shellcheck shell=bash disable=SC2034
# Sourced by the other scripts, which share one build.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

readonly preset=unity
readonly build=$PWD/build/$preset
readonly venv=$PWD/.venv

readonly build_packages=(
  ccache cmake g++ ninja-build protobuf-compiler libabsl-dev libcli11-dev
  libhwy-dev libprotobuf-dev libsleef-dev libtbb-dev libxbyak-dev
  nlohmann-json3-dev)
readonly test_packages=(
  graphviz libbenchmark-dev libeigen3-dev libgmock-dev libgtest-dev
  pkgconf python3-dev python3-venv)

# Installs those of the given Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so install the likes of these yourself: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

install_python_packages() {
  [[ -x $venv/bin/pip ]] || python3 -m venv "$venv"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
    --requirement requirements-dev.txt
}

# Puts ONNX Runtime's C headers where CMake looks, so that it builds the provider.
install_onnxruntime_headers() {
  local prefix=$PWD/build/onnxruntime
  export CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:+$CMAKE_PREFIX_PATH:}$prefix
  [[ ! -d $prefix/include ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "There is no micromamba to get ONNX Runtime's headers with. Unless CMake" \
      "finds them by itself, the provider and its tests are skipped." >&2
    return
  fi
  micromamba create --quiet --yes --prefix "$prefix" --override-channels \
    --channel conda-forge --no-deps 'onnxruntime-cpp=1.24.2=*cpu'
}

# configure ON|OFF: with or without the tests, the benchmarks and Python.
configure() {
  cmake --preset "$preset" --log-level=WARNING --no-warn-unused-cli \
    -DOPFORGE_BUILD_TESTS="$1" -DOPFORGE_BUILD_BENCHMARKS="$1" \
    -DOPFORGE_BUILD_PYTHON="$1" -DPython_EXECUTABLE="$venv/bin/python"
}

configure_everything() {
  install_packages "${build_packages[@]}" "${test_packages[@]}"
  install_python_packages
  install_onnxruntime_headers
  configure ON
}

# A joined unit takes about a gigabyte, so run no more of them than cores.
compile() {
  cmake --build --preset "$preset" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$@"
}
