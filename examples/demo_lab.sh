#!/bin/bash
# Fills the demo's server with an afternoon in a small lab, for the dashboard to show.
# Its eight GPUs are only declared, and its jobs use next to no CPU.
set -euo pipefail

corq server stop 2>/dev/null
cat >"$CORQ_HOME/config.yaml" <<EOF
node: {cpus: 64, memory: 512G, gpus: [{type: a100, count: 8, memory: 80G}]}
usage: {currency: EUR, rates: {gpu: 2.10, cpu: 0.04}}
EOF
unset CUDA_VISIBLE_DEVICES

for team in vision=3 speech=3 robotics=2; do
  corq team set "${team%=*}" --quota "${team#*=}" --member "$(id -un)"
done

# Usage: train TEAM NAME RATE OPTION...
train() {
  corq submit --team "$1" --name "$2" --cpus 4 --memory 32G "${@:4}" -- ./train.sh "$3" 1500
}

train vision segment-large 0.002 --gpus 2 --time 40m
train speech transcribe 0.001 --gpus 2 --time 25m
train robotics grasp-policy 0.003 --gpus 1 --time 30m
train robotics notebook 0.0005 --gpus 0.5 --time 1h
train vision augment-more 0.004 --gpus 1 --time 20m --preemptible

corq submit --team vision --name learning-rate --gpus 1 --time 5m --preemptible \
  --param rate=loguniform:0.002..1.5 --samples 24 --seed 7 --minimize loss \
  --deadline 15m --estimate 15s -- ./train.sh '{{rate}}' 30

train speech pretrain 0.001 --gpus 3 --time 30m
train robotics sim-to-real 0.002 --gpus 2 --time 15m
