#!/usr/bin/env bash
# Usage: tests/linking/installed.sh [BUILD_FOLDER]
# Installs a build, moves the prefix, and uses it with no CUDA toolkit in sight.
source "$(dirname "$0")/checks.sh"

need_packages cmake jq
build=${1:-build}
prefix=$work/moved

meson install -C "$build" --quiet --destdir "$work/staged"
mv "$work/staged$(meson introspect "$build" --buildoptions | jq -r '.[] | select(.name == "prefix").value')" \
    "$prefix"
lib=$(dirname "$(find "$prefix" -name libkerf.a)")

export PATH=/usr/bin:/bin PKG_CONFIG_PATH=$lib/pkgconfig
unset CPATH CUDA_HOME CUDA_PATH LD_LIBRARY_PATH LIBRARY_PATH

# Takes a library and nm's option for its symbol table.
expect_exports() {
    cat "$prefix"/include/kerf/*.h | tr '\n' ' ' | grep -oP 'KERF_API [\w *]*?\Kkerf_\w+(?=\()' | sort >declared
    nm --defined-only "$2" "$1" | awk 'NF == 3 { print $3 }' | sort | diff declared -
}

shared_library_exports_exactly_the_api() {
    expect_exports "$lib/libkerf.so" --dynamic
}

static_library_exports_exactly_the_api() {
    expect_exports "$lib/libkerf.a" --extern-only
}

shared_library_needs_only_libc_and_openmp() {
    needed "$lib/libkerf.so" | sed -E '/^(ld-linux.*|lib(c|m|dl|rt|pthread|g?omp))\.so/d' | diff /dev/null -
}

each_header_compiles_alone() {
    local header flags=(-fsyntax-only -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror "-I$prefix/include")
    for header in "$prefix"/include/kerf/{,cpp/}*.h*; do
        echo "#include <${header#"$prefix"/include/}>" >user
        [[ $header == *.hpp ]] || cc -std=c11 "${flags[@]}" -x c user
        c++ -std=c++17 "${flags[@]}" -x c++ user
    done
}

# shellcheck disable=SC2046 # pkg-config prints several words
pkg_config_links_both_libraries() {
    cc "$example" -o shared $(pkg-config --cflags --libs kerf) -Wl,-rpath,"$lib"
    cc "$example" -o static $(pkg-config --cflags --libs --static kerf | sed 's/-lkerf/-l:libkerf.a/')
    expect_both_programs .
}

cmake_links_both_libraries() {
    cmake -S "$root/tests/linking/cmake" -B . -GNinja -DCMAKE_PREFIX_PATH="$prefix" -DEXAMPLE="$example"
    ninja
    expect_both_programs .
}

command_finds_its_library() {
    [[ $("$prefix/bin/kerf" info) == "kerf $(pkg-config --modversion kerf)"* ]]
}

run_tests \
    shared_library_exports_exactly_the_api \
    static_library_exports_exactly_the_api \
    shared_library_needs_only_libc_and_openmp \
    each_header_compiles_alone \
    pkg_config_links_both_libraries \
    cmake_links_both_libraries \
    command_finds_its_library
