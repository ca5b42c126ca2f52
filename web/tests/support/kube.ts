import { existsSync, readFileSync } from "node:fs";
import https from "node:https";
import { text } from "node:stream/consumers";

import type { Corq } from "./corq";

const BED = process.env.TESTBED ?? "/nonexistent";
const API_SERVER = "https://10.200.0.1:6443";
const CONNECTIONS = 16;

export const IS_IN_BED = existsSync(`${BED}/apiserver.log`);

/** The API server of testbed/kubernetes, and never another. Its nodes need no kubelets. */
export class Kube {
  private readonly token = readFileSync(`${BED}/pki/tokens.csv`, "utf8").split(",")[0];
  private readonly ca = readFileSync(`${BED}/pki/api.crt`);
  private readonly agent = new https.Agent({
    ca: this.ca,
    keepAlive: true,
    maxSockets: CONNECTIONS,
  });

  /** Before the server starts. Nothing binds its pods, so its jobs stay `starting`. */
  serve(corq: Corq) {
    const cluster = {
      server: API_SERVER,
      "certificate-authority-data": this.ca.toString("base64"),
    };
    const access = {
      "current-context": "bed",
      clusters: [{ name: "bed", cluster }],
      users: [{ name: "bed", user: { token: this.token } }],
      contexts: [{ name: "bed", context: { cluster: "bed", user: "bed" } }],
    };
    const kubernetes = {
      kubeconfig: corq.write("kubeconfig", JSON.stringify(access)),
      namespace: "default",
      schedule_patience: "1d",
      start_patience: "1d",
    };
    corq.configure(JSON.stringify({ executor: "kubernetes", kubernetes }));
  }

  addNode(name: string, { product = "NVIDIA-A100-SXM4-80GB", isReady = true } = {}) {
    const size = { cpu: "64", memory: "512Gi", pods: "110", "nvidia.com/gpu": "8" };
    const labels = {
      "kubernetes.io/hostname": name,
      "kubernetes.io/os": "linux",
      "nvidia.com/gpu.product": product,
    };
    const conditions = [{ type: "Ready", status: isReady ? "True" : "False" }];
    const status = { capacity: size, allocatable: size, conditions };
    return this.ask("POST", "/api/v1/nodes", { metadata: { name, labels }, status });
  }

  async countPods(): Promise<number> {
    const { items, metadata } = JSON.parse(await this.ask("GET", "/api/v1/pods?limit=1"));
    return items.length + (metadata.remainingItemCount ?? 0);
  }

  private ask(method: string, path: string, body?: object) {
    const headers = { Authorization: `Bearer ${this.token}`, "Content-Type": "application/json" };
    return new Promise<string>((resolve, reject) => {
      https
        .request(API_SERVER + path, { method, agent: this.agent, headers }, (response) => {
          if (Number(response.statusCode) < 300) {
            resolve(text(response));
          } else {
            response.resume();
            reject(new Error(`${path} answered ${response.statusCode}`));
          }
        })
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
  }
}
