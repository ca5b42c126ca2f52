#!/bin/bash
# Usage: train.sh LEARNING_RATE [EPOCHS]
# Finds the w that minimises (w - 3)^2 by gradient descent. A rate above 1 makes it diverge.
set -euo pipefail

echo "training with rate $1 on CUDA_VISIBLE_DEVICES=${CUDA_VISIBLE_DEVICES:-}"
w=0
for ((epoch = 1; epoch <= ${2:-5}; epoch++)); do
  read -r w loss < <(awk -v w="$w" -v rate="$1" 'BEGIN { w -= rate * 2 * (w - 3); print w, (w - 3) ^ 2 }')
  echo "epoch $epoch: loss $loss"
  if [[ -n ${CORQ_JOB_ID:-} ]] && command -v corq >/dev/null; then
    corq report "loss=$loss" --step "$epoch"
  fi
  if awk -v loss="$loss" 'BEGIN { exit !(loss > 10000) }'; then
    echo "the loss diverged; lower the learning rate" >&2
    exit 1
  fi
  sleep 0.4
done
