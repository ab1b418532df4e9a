#!/usr/bin/env bash
# Submits a study as a Slurm job array, and a job that merges the cells once all have succeeded.
#
#   SEEDS="1 2 3" scripts/study-slurm.sh --partition=short --time=10
#
# Arguments go to sbatch. docs/studies.md describes the variables.
set -euo pipefail

export OUT=${OUT:-out/study} TRACEMARK=${TRACEMARK:-tracemark}
mkdir -p "$OUT/logs"
# Each submission has a list of its own, as jobs of an earlier one may still be waiting.
COMMANDS=$(mktemp "$OUT/logs/commands.XXXXXX")
export COMMANDS
"$(dirname "$0")/study-cells.sh" > "$COMMANDS"

array=$(sbatch --parsable --array="1-$(grep -c '' "$COMMANDS")" --output="$OUT/logs/%A_%a.txt" "$@" << 'JOB'
#!/usr/bin/env bash
eval "$(sed -n "${SLURM_ARRAY_TASK_ID}p" "$COMMANDS")"
JOB
)
sbatch --dependency="afterok:${array%%;*}" --output="$OUT/logs/merge.txt" "$@" << 'JOB'
#!/usr/bin/env bash
"$TRACEMARK" merge "$OUT/cells" --out "$OUT" > /dev/null
JOB
