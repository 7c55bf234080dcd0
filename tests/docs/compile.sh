#!/usr/bin/env bash
# Usage: compile.sh LIBRARY_FOLDER NVCC_OR_NOTHING
# Compiles each ```c and ```cpp block of the README and the manual, and runs those that have a main. Under a line
# <!-- given: PARAMETERS -->, a block is the body of a function. One that calls CUDA needs nvcc, for its headers.
set -euo pipefail
library=$(realpath "$1") nvcc=$2
cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

awk -v work="$work" '
    file && /^```/ { if (body) print (fails ? "return KERF_OK; }" : "}") >file; close(file); file = "" }
    file { print >file }
    /^```(c|cpp)$/ {
        language = substr($0, 4)
        file = work "/" ++count "." language
        print "#include <math.h>\n#include <kerf/kerf." (language == "c" ? "h>" : "hpp>") >file
        body = sub(/^<!-- given: /, "", previous) && sub(/ -->$/, "", previous)
        fails = language == "c"
        if (body) print (fails ? "kerf_status" : "void") " example(" previous ") {" >file
        print "#line " FNR + 1 " \"" FILENAME "\"" >file
    }
    { previous = $0 }' README.md docs/*.md

passed=0 failed=0 skipped=0
warnings=-Wall,-Wextra,-Werror,-Wno-unused-parameter,-Wno-unused-variable,-Wno-unused-function
for block in "$work"/*.c*; do
    [[ $block == *.c ]] && compiler=(cc -std=c11) || compiler=(c++ -std=c++17)
    IFS=, read -ra flags <<<"$warnings,-Iinclude"
    if grep -q '\bcuda[A-Z]' "$block"; then
        [[ $nvcc ]] || { skipped=$((skipped + 1)) && continue; }
        "$nvcc" -c -include cuda_runtime_api.h -Iinclude -Xcompiler="$warnings" "$block" -o "$work/out"
    elif grep -q '^int main(' "$block"; then
        "${compiler[@]}" "${flags[@]}" "$block" -o "$work/out" -L"$library" -Wl,-rpath,"$library" -lkerf && "$work/out"
    else
        "${compiler[@]}" "${flags[@]}" -c "$block" -o "$work/out"
    fi && passed=$((passed + 1)) || failed=$((failed + 1))
done
echo "docs: $passed passed, $failed failed, $skipped skipped"
((failed == 0))
