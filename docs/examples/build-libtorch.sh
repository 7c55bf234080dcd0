#!/usr/bin/env bash
# Usage: docs/examples/build-libtorch.sh PROGRAM KERF_FLAG...
# Builds libtorch.cpp against the CUDA build of PyTorch that python3 has, or the one in the folder $TORCH.
# For an installed kerf, the flags are $(pkg-config --cflags --libs kerf).
set -euo pipefail

torch=${TORCH:-$(python3 -c 'import importlib.util as u; print(*u.find_spec("torch").submodule_search_locations)')}
# Nothing names a symbol of libtorch_cuda, which registers its operators as it loads.
c++ -std=c++17 "$(dirname "$0")/libtorch.cpp" -o "$@" \
    -isystem "$torch/include" -isystem "${CUDA_HOME:-/usr/local/cuda}/include" \
    -L"$torch/lib" -Wl,-rpath,"$torch/lib",--allow-shlib-undefined,--no-as-needed \
    -ltorch_cuda -ltorch_cpu -lc10_cuda -lc10
