#!/usr/bin/env bash
# Usage: tests/linking/sources.sh [MESON_OPTION...]
# Builds the latest commit in each way that its sources reach a user. Uncommitted changes take no part.
# The kernels take minutes, so only the subproject has them, and the options are for it.
source "$(dirname "$0")/checks.sh"

need_packages git xz-utils
need_build_tools
options=("$@")

example_runs_from_a_clone() {
    git clone "file://$root" kerf
    expect_example kerf/scripts/quickstart -Dcuda=disabled
}

example_runs_from_an_archive() {
    git clone "file://$root" kerf
    meson setup kerf/build kerf -Dcuda=disabled
    meson dist -C kerf/build --no-tests
    tar -xf kerf/build/meson-dist/kerf-*.tar.xz --one-top-level=archive --strip-components=1
    meson setup build archive -Dcuda=disabled
    ninja -C build docs/examples/quickstart
    expect_example build/docs/examples/quickstart
}

subproject_links_both_libraries() {
    cp "$root/tests/linking/subproject/meson.build" "$example" .
    mkdir subprojects
    printf '%s\n' '[wrap-git]' "url = file://$root" 'revision = HEAD' '[provide]' 'dependency_names = kerf' \
        >subprojects/kerf.wrap
    meson setup build --buildtype=release --force-fallback-for=kerf "${options[@]/#-D/-Dkerf:}"
    ninja -C build
    expect_both_programs build
}

run_tests example_runs_from_a_clone example_runs_from_an_archive subproject_links_both_libraries
