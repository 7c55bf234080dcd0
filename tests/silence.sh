#!/usr/bin/env bash
# Usage: silence.sh ARCHIVE
# kerf never aborts, exits or prints, so its objects must not name a function that does.
set -euo pipefail
symbols=$(nm --undefined-only --format=just-symbols "$1")
grep -qx posix_memalign <<<"$symbols"
! grep -Ex '_{0,2}(abort|assert_fail|[eE]xit|raise|v?[df]?printf(_chk)?|f?puts|f?putc(har)?|f?write|perror)' <<<"$symbols"
