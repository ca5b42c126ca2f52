/** What the servers are filled with. */

import http from "node:http";
import path from "node:path";
import { text } from "node:stream/consumers";

import { expect } from "@playwright/test";

import type { Corq } from "../tests/support/corq";
import { Kube } from "../tests/support/kube";

export interface Size {
  nodes: number;
  jobs: number;
  trials: number;
  logBytes: number;
}

export const SMALL: Size = { nodes: 10, jobs: 200, trials: 100, logBytes: 2 ** 20 };
export const FULL: Size = { nodes: 1000, jobs: 100_000, trials: 100_000, logBytes: 2 ** 30 };

const TEAMS = Array.from({ length: 10 }, (_, number) => `team${number}`);
const GPUS_OF_A_NODE = 8;
const GPUS_OF_JOBS = [1, 1, 1, 2, 2, 4, 8];
const CONNECTIONS = 8;
const IMAGE = "corq.test/busybox:1";

/** The options of a job that will wait, since the cluster is full. */
export const WAITING_JOB = ["--team", TEAMS[0], "--gpus", "8", "--image", IMAGE];

export const nameOfJob = (number: number) => `run-${String(number).padStart(6, "0")}`;

const upTo = (first: number, end: number) =>
  Array.from({ length: end - first }, (_, step) => first + step);

const RATES = upTo(10, 30).map((step) => `0.0${step}5`);

/** A sweep's first page has no trial with it. */
export const LAST_RATE = RATES[RATES.length - 1];

/** A server on Kubernetes. Its jobs get their GPUs and pods, and then stay `starting`. */
export class Cluster {
  private readonly kube = new Kube();
  private readonly agent = new http.Agent({ keepAlive: true });
  private nodes = 0;
  private jobs = 0;

  constructor(private readonly corq: Corq) {
    this.kube.serve(corq);
  }

  /** Returns once every GPU is held, and every pod is made. */
  async growTo({ nodes, jobs }: Size): Promise<void> {
    await Promise.all(upTo(this.nodes, nodes).map((n) => this.kube.addNode(`gpu${n + 1}`)));
    await expect.poll(async () => (await this.corq.json("nodes")).length).toBe(nodes);
    for (const team of TEAMS) {
      const quota = (nodes * GPUS_OF_A_NODE) / TEAMS.length;
      await this.corq.run("team", "set", team, "--quota", `a100=${quota}`);
    }
    const numbers = upTo(this.jobs, jobs).values();
    await Promise.all(
      upTo(0, CONNECTIONS).map(async () => {
        for (const number of numbers) {
          await this.submit(number);
        }
      }),
    );
    [this.nodes, this.jobs] = [nodes, jobs];
    const { totals } = JSON.parse(await this.ask("GET", "/cluster?limit=0"));
    expect(totals.gpus.held).toBeGreaterThan(0.9 * totals.gpus.total);
    await expect
      .poll(() => this.kube.countPods(), { timeout: 300_000 })
      .toBeGreaterThanOrEqual(totals.jobs.starting);
  }

  /** Returns the experiment's id. */
  addSweep({ trials }: Size): Promise<string> {
    const seeds = upTo(0, trials / RATES.length);
    const params = ["--param", `lr=${RATES.join()}`, "--param", `seed=${seeds.join()}`];
    const command = ["train", "--lr", "{{lr}}", "--seed", "{{seed}}"];
    return this.corq.submit(...WAITING_JOB, ...params, "--", ...command);
  }

  private submit(number: number): Promise<string> {
    return this.ask("POST", "/jobs", {
      name: nameOfJob(number),
      command: ["python", "train.py", "--config", `configs/${number % 97}.yaml`],
      image: IMAGE,
      team: TEAMS[number % TEAMS.length],
      gpus: GPUS_OF_JOBS[number % GPUS_OF_JOBS.length],
      time: `${60 + ((number * 37) % 1380)}m`,
    });
  }

  private ask(method: string, route: string, body?: object): Promise<string> {
    const socketPath = path.join(this.corq.env.CORQ_HOME, "corq.sock");
    const headers = { "Content-Type": "application/json" };
    const options = { socketPath, method, path: `/api/v1${route}`, headers, agent: this.agent };
    return new Promise((resolve, reject) => {
      http
        .request(options, async (response) => {
          const answer = await text(response);
          return Number(response.statusCode) < 300 ? resolve(answer) : reject(new Error(answer));
        })
        .on("error", reject)
        .end(body && JSON.stringify(body));
    });
  }
}

/** Runs a job whose lines tell which part of its log they are in. Returns its id. */
export async function writeLog(corq: Corq, { logBytes }: Size): Promise<string> {
  const part = (name: string, share: number) =>
    `yes '${name} part: step 1200 loss 0.3141 lr 0.0003' | head -c ${Math.ceil(share * logBytes)}`;
  const parts = [part("early", 0.45), part("middle", 0.1), part("late", 0.45)];
  const script = ["echo needle", ...parts, "echo; echo the end"].join("; ");
  const id = await corq.submit("sh", "-c", script);
  await corq.run("wait", id);
  return id;
}
