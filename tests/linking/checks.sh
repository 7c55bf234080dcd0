# What the linking tests share. Each is a function, which runs in an empty folder and stops at its first failure.
# shellcheck shell=bash
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/common.sh"

root=$PWD
# shellcheck disable=SC2034 # for the tests
example=$root/docs/examples/quickstart.c
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Takes the command that runs the example.
expect_example() {
    "$@" | tee output
    grep -Fx 'flipped along axis 1    0  4  0  |  0  2  9' output
}

# Prints the shared libraries that a program names.
needed() {
    objdump -p "$1" | awk '$1 == "NEEDED" { print $2 }'
}

# Takes a folder with the example built as "shared" and as "static".
expect_both_programs() {
    [[ $(needed "$1/shared") == *libkerf.so.0* ]]
    expect_example "$1/shared"
    [[ $(needed "$1/static") != *libkerf* ]]
    expect_example "$1/static"
}

run_tests() {
    local name passed=0 failed=0
    for name; do
        mkdir "$work/$name"
        # Not in an if, which would turn off set -e inside.
        set +e
        (set -ex; cd "$work/$name"; "$name") >"$work/log" 2>&1
        case $? in
        0) echo "ok    $name" && passed=$((passed + 1)) ;;
        *) echo "FAIL  $name" && tail -n 40 "$work/log"; failed=$((failed + 1)) ;;
        esac
        set -e
    done
    echo "linking: $passed passed, $failed failed"
    ((failed == 0))
}
