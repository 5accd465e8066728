#!/usr/bin/env bash
# Installs what is missing, builds, and runs.
#
#   ./run.sh                  simulates the bundled example
#   ./run.sh test [OPTION...] runs the test suite; the options go to ctest
#   ./run.sh build            only builds; the programs land in build/bin
#   ./run.sh deb              builds a Debian package in build/
#   ./run.sh SUBCOMMAND ...   runs railyard SUBCOMMAND ...
#
# In the environment, RAILYARD_WERROR=ON turns compiler warnings into errors, and RAILYARD_APT=OFF
# leaves the packages to you.
set -euo pipefail

root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
build=$root/build

# libns3-dev's CMake package refers to the programs in ns3, and to the four libraries after it.
packages=(g++ cmake ninja-build libns3-dev ns3 libgsl-dev libsqlite3-dev libxml2-dev python3-dev
  zlib1g-dev rapidjson-dev libprotozero-dev libpugixml-dev
  libboost-program-options-dev libfmt-dev nlohmann-json3-dev libgtest-dev libgmock-dev
  libyaml-cpp-dev libopenmpi-dev openmpi-bin)

say() { echo "run.sh: $*" >&2; }

# Shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) || { echo "$output" >&2; return 1; }
}

install_packages() {
  local sudo=()
  if ((EUID != 0)); then
    sudo=(sudo)
    # Asks for the password now, while its prompt can be seen.
    hash sudo 2>/dev/null && sudo true || return
  fi
  # One unreachable source fails the update, though the others may hold all that is needed.
  quietly "${sudo[@]}" apt-get update || :
  quietly "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "$@"
}

name_packages() {
  say "railyard needs a C++20 compiler, CMake 3.25, Ninja, ns-3.37 or later, Boost.Program_options,"
  say "fmt, nlohmann-json, RapidJSON, yaml-cpp, pugixml, protozero, zlib and GoogleTest,"
  say "and MPI for --backend mpi; see docs/install.md. Debian's packages are: ${packages[*]}"
}

install_missing_packages() {
  if [[ ${RAILYARD_APT:-} == OFF ]] || ! hash apt-get dpkg-query 2>/dev/null; then
    [[ -f $build/build.ninja ]] || name_packages
    return
  fi
  local installed package missing=()
  installed=$(dpkg-query -W -f '${Package} ${db:Status-Status}\n' "${packages[@]}" 2>/dev/null) || :
  for package in "${packages[@]}"; do
    grep -qxF "$package installed" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  say "installing ${missing[*]}"
  install_packages "${missing[@]}" && return
  say "could not install them; as root, run: apt-get install ${missing[*]}"
  say "if you have them from elsewhere, set RAILYARD_APT=OFF"
  exit 1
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
  deb)
    packages+=(dpkg-dev file)
    build_target cli/all
    quietly cpack --config "$build/CPackConfig.cmake"
    say "to install it: sudo apt-get install $(echo "$build"/railyard_*.deb)"
    ;;
  test)
    say "building the tests"
    # Ubuntu has no such package.
    if grep -qsx ID=debian /etc/os-release; then packages+=(chromium); fi
    build_target all
    left_out=()
    if ! hash chromium 2>/dev/null; then
      say "there is no chromium, so the tests of the report in a browser are left out"
      left_out=(--exclude-regex /Browser)
    fi
    exec ctest --test-dir "$build" --parallel "$(nproc)" --progress --output-on-failure \
      --no-tests=error "${left_out[@]}" "${@:2}"
    ;;
  *)
    build_target cli/all
    exec "$build/bin/railyard" "$@"
    ;;
esac
