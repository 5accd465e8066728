#!/usr/bin/env bash
# Installs what is missing, builds, and runs.
#
#   ./run.sh                  simulates the bundled example
#   ./run.sh test [OPTION...] runs the test suite; the options go to ctest
#   ./run.sh build            only builds; the programs land in build/bin
#   ./run.sh SUBCOMMAND ...   runs railyard SUBCOMMAND ...
#
# RAILYARD_WERROR=ON in the environment turns compiler warnings into errors.
set -euo pipefail

root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
build=$root/build

# libns3-dev's CMake package refers to the programs in ns3, and to the four libraries after it.
packages=(g++ cmake ninja-build libns3-dev ns3 libgsl-dev libsqlite3-dev libxml2-dev python3-dev
  zlib1g-dev rapidjson-dev libprotozero-dev libpugixml-dev
  libboost-program-options-dev libfmt-dev nlohmann-json3-dev libgtest-dev libgmock-dev
  libyaml-cpp-dev libopenmpi-dev openmpi-bin libjs-chart.js)

say() { echo "run.sh: $*" >&2; }

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) || { echo "$output" >&2; return 1; }
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_missing_packages() {
  if ! command -v apt-get >/dev/null; then
    [[ -f $build/build.ninja ]] ||
      say "install your system's equivalents of these Debian packages: ${packages[*]}"
    return
  fi
  local installed package missing=()
  installed=$(dpkg-query -W -f '${Package} ${db:Status-Status}\n' "${packages[@]}" 2>/dev/null) || :
  for package in "${packages[@]}"; do
    grep -qxF "$package installed" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "installing ${missing[*]}"
  # One unreachable source fails the update, though the others may hold all that is needed.
  quietly as_root apt-get update || :
  quietly as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${missing[@]}" ||
    { say "could not install them; as root, run: apt-get install ${missing[*]}"; exit 1; }
}

# build_target TARGET: "all", or "cli/all" for the programs without the tests.
build_target() {
  install_missing_packages
  if [[ ! -f $build/build.ninja || -n ${RAILYARD_WERROR:-} ]]; then
    say "building in $build; the first time takes a few minutes"
    quietly cmake -S "$root" -B "$build" -G Ninja \
      ${RAILYARD_WERROR:+"-DRAILYARD_WERROR=$RAILYARD_WERROR"}
  fi
  # The lock lets a script start several runs at once.
  quietly flock "$build" cmake --build "$build" --parallel "$(nproc)" --target "$1"
}

case ${1:-} in
  '')
    build_target cli/all
    exec "$build/bin/railyard" run -w "$root/configs/workloads/pipeline-32gpu.txt" \
      -n "$root/topologies/rail-optimised-32gpu.yaml"
    ;;
  build)
    build_target cli/all
    say "the programs are in $build/bin"
    ;;
  test)
    say "building the tests"
    packages+=(chromium)
    build_target all
    exec ctest --test-dir "$build" --parallel "$(nproc)" --progress --output-on-failure \
      --no-tests=error "${@:2}"
    ;;
  *)
    build_target cli/all
    exec "$build/bin/railyard" "$@"
    ;;
esac
