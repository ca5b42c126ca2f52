"""The memory of `corq agent`, with real pods and TLS, and through an outage of the server.

`measure` runs this file again inside the Kubernetes test bed.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from harness import ENVIRONMENT, Bench, BenchError, end_process, progress, run, wait_until
from kube_api import ApiServer
from report import Row, Target
from server import Server

BED = Path(__file__).resolve().parents[1] / "testbed/kubernetes"
LIMIT_MIB = 25
PODS = 32
WATCH_SECONDS = 10

# The Slurm bed around this one has set CPUS for itself.
BED_SIZE = {"NODES": "1", "CPUS": str(PODS)}

# At ten surveys a second, the agent's buffer is full in about 40 s.
OUTAGE_SECONDS = 60


def peak_mib(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def config_with_tls(folder: Path) -> str:
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=corq"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", "cert.pem"]
    run(command, folder)
    config = {
        "executor": "kubernetes",
        "kubernetes": {"kubeconfig": str(ApiServer().kubeconfig)},
        "listen": "127.0.0.1:7788",
        "tls": {"certificate": f"{folder}/cert.pem", "key": f"{folder}/key.pem"},
        "monitor": {"period": "0.1s"},
    }
    return json.dumps(config)


def start_agent(server: Server) -> subprocess.Popen[bytes]:
    environment = ENVIRONMENT | {
        "CORQ_SERVER": "https://127.0.0.1:7788",
        "CORQ_CA_FILE": f"{server.bench.outside}/cert.pem",
        "CORQ_TOKEN": server.cli("token", "create").strip(),
    }
    pods = f"{os.environ['TESTBED']}/node1/kubelet/pods"
    command = [str(server.bench.corq), "agent", "--node", "node1", "--pods", pods]
    return subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)


def await_figures(server: Server, job: str) -> None:
    def has_figures() -> bool:
        is_running = server.get("/api/v1/nodes")[0]["agent"]["state"] == "running"
        return is_running and bool(json.loads(server.cli("stats", job, "--json"))["memory_bytes"])

    wait_until(has_figures, "the agent's figures", interval=0.2, patience=120)


def peaks_inside_the_bed(bench: Bench) -> dict[str, float]:
    pods = bench.scaled(PODS)
    server = Server(bench, config_with_tls(bench.outside))
    server.wait_until_ready()
    server.wait_for_nodes(1)
    agent = start_agent(server)
    words = ["--image", "corq.test/busybox:1", "--cpus", "0.1", "--", "sleep", "3600"]
    jobs = [server.cli("submit", *words).strip() for _ in range(pods)]
    wait_until(lambda: server.count_jobs("running") == pods, "the pods", interval=0.5)
    await_figures(server, jobs[-1])
    time.sleep(bench.scaled(WATCH_SECONDS))
    peaks = {f"{pods} pods": peak_mib(agent.pid)}

    end_process(server.process)
    time.sleep(bench.scaled(OUTAGE_SECONDS))
    server.restart()
    await_figures(server, jobs[-1])
    time.sleep(bench.scaled(WATCH_SECONDS))
    # The bed's end takes the server, the agent and the pods with it.
    return peaks | {"through an outage": peak_mib(agent.pid)}


def measure(bench: Bench) -> list[Row]:
    progress("an agent on a Kubernetes node")
    try:
        run([BED, "--check"], bench.outside)
    except BenchError as error:
        progress(str(error))
        return [Row("agent's peak memory", "not measured: the Kubernetes test bed cannot run")]
    settings = [bench.corq, bench.disk, bench.outside, bench.scale]
    command = [str(word) for word in (BED, sys.executable, Path(__file__).resolve(), *settings)]
    peaks = json.loads(run(command, bench.outside, ENVIRONMENT | BED_SIZE))
    return [
        Row(
            f"agent's peak memory, {when}",
            f"{peak:.1f} MiB",
            f"{peak / LIMIT_MIB:.2f} x {LIMIT_MIB} MiB",
            Target("< 1", peak < LIMIT_MIB),
        )
        for when, peak in peaks.items()
    ]


if __name__ == "__main__":
    corq, disk, outside = map(Path, sys.argv[1:4])
    print(json.dumps(peaks_inside_the_bed(Bench(corq, disk, outside, float(sys.argv[4]), 1))))
