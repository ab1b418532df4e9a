#!/usr/bin/env bash
# Runs a study with GNU parallel, on machines that share this folder and have tracemark.
#
#   SEEDS="1 2 3" scripts/study-parallel.sh :,node1,node2
#
# `:` is this machine, and the default. docs/studies.md describes the variables.
set -euo pipefail

export OUT=${OUT:-out/study}
"$(dirname "$0")/study-cells.sh" | parallel --sshlogin "${1:-:}" --workdir "$PWD"
"${TRACEMARK:-tracemark}" merge "$OUT/cells" --out "$OUT" > /dev/null
