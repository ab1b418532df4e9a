#!/usr/bin/env bash
# Prints one command for each cell of a study. docs/studies.md describes the variables.
set -euo pipefail

read -ra consts <<< "${CONSTS-r=3 r=5}"
read -ra options <<< "${OPTIONS-}"
for const in "${consts[@]:-}"; do
    for symbols in ${SYMBOLS:-20k 80k 320k}; do
        for method in ${METHODS:-evidence alergia}; do
            for seed in ${SEEDS:-1 2 3 4}; do
                printf '%q ' "${TRACEMARK:-tracemark}" run \
                    "${MODEL:-prism-models/slot.nm}" "${PROPS:-prism-models/slot.props}" \
                    ${const:+--const "$const"} --symbols "$symbols" --method "$method" --seed "$seed" \
                    ${options[@]+"${options[@]}"} --threads 1 --quiet --resume \
                    --out "${OUT:-out/study}/cells/${const:-none}/$symbols/$method/$seed"
                echo '> /dev/null'
            done
        done
    done
done
