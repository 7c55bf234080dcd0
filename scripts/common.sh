# Sourced by the scripts. Moves to the repository's root, and fetches tools on Debian and Ubuntu.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

tools=$PWD/.tools
PATH=$tools/venv/bin:$PATH

need_packages() {
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -Wf '${Status}' "$package" 2>/dev/null) == *' installed' ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing with apt-get: ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qqy --no-install-recommends "${missing[@]}" >/dev/null
}

# Takes the arguments of pip install.
need_python_packages() {
    need_packages python3-venv
    [[ -x $tools/venv/bin/pip ]] || python3 -m venv "$tools/venv"
    pip install --quiet --disable-pip-version-check "$@"
}

# Debian 12 and Ubuntu 24.04 have too old a Meson and too old a DLPack. Apache TVM, where DLPack comes from,
# publishes the current header in a wheel.
need_build_tools() {
    need_packages build-essential ninja-build pkg-config
    need_python_packages 'meson>=1.7'
    [[ -d $tools/tvm ]] || need_python_packages --no-deps --target "$tools/tvm" 'apache-tvm-ffi==0.1.*'
}

# The architectures of this machine's GPUs, or the H100's where it has none. Each one more is another
# compilation of every kernel.
local_gpu_archs() {
    local found
    found=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null) || found=9.0
    tr -d . <<<"$found" | sort -nu | paste -sd,
}

# configure FOLDER [MESON_OPTION...]
configure() {
    local folder=$1
    shift
    need_build_tools
    if [[ -f $folder/build.ninja ]]; then
        set -- --reconfigure "$@"
    else
        set -- "-Dgpu_archs=$(local_gpu_archs)" "$@"
    fi
    meson setup "$folder" -Ddlpack=enabled "-Ddlpack_include=$tools/tvm/tvm_ffi/include" "$@"
}
