#!/bin/bash
# Usage: demo.sh PATH_TO_CORQ [COMMAND...]
# Runs a few jobs that compete for GPUs, in a temporary home that is gone afterwards. Then it keeps a
# busy queue for the dashboard, while COMMAND runs or until Enter is pressed.
set -euo pipefail

PATH=$(dirname "$(realpath "$1")"):$PATH
cd "$(dirname "$0")"
unset CORQ_SERVER
CORQ_HOME=$(mktemp -d)
export CORQ_HOME

clean_up() {
  corq cancel --all --force >/dev/null 2>&1 || true
  corq server stop 2>/dev/null
  rm -rf "$CORQ_HOME"
}
trap clean_up EXIT

say() { printf '\n# %s\n' "$*"; }
typed() {
  printf '$ %s\n' "$*"
  "$@"
}
count_gpus() { corq nodes --json | grep -c '"index"' || true; }

if (($(count_gpus) == 0)); then
  say "This machine has no GPUs, so the demo declares two."
  echo 'node: {cpus: 8, gpus: [{type: a100, count: 2, memory: 80G}]}' >"$CORQ_HOME/config.yaml"
  corq server stop 2>/dev/null
  unset CUDA_VISIBLE_DEVICES
fi
gpus=$(count_gpus)
typed corq nodes

say "The first job takes every GPU. Three more wait, and one of them is urgent."
typed corq submit --name large --gpus "$gpus" -- ./train.sh 0.1
typed corq submit --name small --gpus 1 -- ./train.sh 0.3
typed corq submit --name too-fast --gpus 1 -- ./train.sh 3
typed corq submit --name urgent --gpus 1 --priority 150 -- ./train.sh 0.2
typed corq ls

say "Jobs do not depend on the server. Stop it; the next command starts another."
typed corq server stop
typed corq logs -f 1
typed corq ls

say "corq run waits for its turn, streams the output, and returns the exit code."
typed corq run --gpus "$gpus" -- ./train.sh 0.25

say "One job failed. Here is why."
typed corq ls --all
typed corq show 3

say "The dashboard shows all this too. Here three teams share eight declared GPUs."
./demo_lab.sh >/dev/null
typed corq team ls
if (($# > 1)); then
  "${@:2}"
else
  typed corq dashboard
  if [[ -t 0 ]]; then
    read -rp "Open that link, and press Enter here to end the demo. "
  fi
fi
