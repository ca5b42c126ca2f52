import { type ChildProcess, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import {
  chmodSync,
  chownSync,
  mkdirSync,
  mkdtempSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";

import { expect } from "@playwright/test";

/** Root's server runs jobs only for real accounts, and anybody else's for every token's user. */
const NOBODY = 65534;
const ACCOUNT = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;

export const FOUR_GPUS =
  "node: {cpus: 16, memory: 64G, gpus: [{type: a100, count: 4, memory: 80G}]}\n";

/** The command line of one user. */
export class User {
  constructor(
    readonly folder: string,
    readonly env: Record<string, string>,
  ) {}

  /** Returns the standard output, and throws unless the command succeeds. */
  async run(...words: (string | number)[]) {
    const binary = path.join(process.env.CORQ_INSTALLED ?? "", "corq");
    const options = { cwd: this.folder, env: this.env, maxBuffer: 2 ** 30, ...ACCOUNT };
    const { stdout } = await promisify(execFile)(binary, words.map(String), options);
    return stdout.trimEnd();
  }

  /** Likewise, for a script as the user would paste it. */
  async shell(script: string) {
    const options = { cwd: this.folder, env: this.env, ...ACCOUNT };
    return (await promisify(execFile)("/bin/sh", ["-c", script], options)).stdout.trimEnd();
  }

  async json(...words: (string | number)[]) {
    return JSON.parse(await this.run(...words, "--json"));
  }

  /** Returns the id of the job or the experiment. */
  submit(...words: (string | number)[]) {
    return this.run("submit", ...words);
  }

  async reach(id: string, state: string) {
    await expect.poll(async () => (await this.json("show", id)).state).toBe(state);
  }
}

/** A real server in a home of its own, and the command line of its owner, who is an admin. */
export class Corq extends User {
  private readonly gates: ChildProcess[] = [];

  constructor() {
    const installed = process.env.CORQ_INSTALLED ?? "";
    const folder = mkdtempSync(path.join(tmpdir(), "corq-web-"));
    super(folder, {
      PATH: `${installed}:/usr/bin:/bin`,
      HOME: folder,
      CORQ_HOME: path.join(folder, "home"),
      DOCKER_HOST: `unix://${folder}/no-engine.sock`,
    });
    mkdirSync(this.env.CORQ_HOME);
    this.own(folder);
    this.own(this.env.CORQ_HOME);
    this.configure(FOUR_GPUS);
  }

  /** Takes effect when the server starts, which the first command makes it do. */
  configure(config: string) {
    this.write("home/config.yaml", config);
  }

  /** Writes a file in the folder where commands run, and returns its path. */
  write(name: string, content: string | Buffer) {
    const file = path.join(this.folder, name);
    writeFileSync(`${file}.draft`, content);
    chmodSync(`${file}.draft`, 0o644);
    this.own(`${file}.draft`);
    renameSync(`${file}.draft`, file);
    return file;
  }

  /** Before the server starts: H200s from the stand-in for NVML, in place of declared cards. */
  useDriver(cards: number) {
    this.configure("node: {cpus: 16, memory: 64G}\n");
    this.env.LD_LIBRARY_PATH = path.join(process.env.CORQ_INSTALLED ?? "", "stand-in");
    this.env.STAND_IN_GPUS = Array.from({ length: cards }, (_, bus) => `${bus}=NVIDIA H200`).join();
    this.env.STAND_IN_FACTS = this.write("facts", "");
  }

  /** What the stand-in answers from now on; tests/os/nvml_stand_in.cpp lists the facts. */
  tellDriver(...facts: string[]) {
    this.write("facts", facts.join("\n"));
  }

  /** Another user, who is no admin. */
  async user(name: string) {
    const secret = await this.run("token", "create", name);
    return new User(this.folder, { ...this.env, CORQ_TOKEN: secret });
  }

  /** Holds the jobs that run `wait` in a shell, or `command` as it is, until the test opens it. */
  async gate() {
    const file = this.write(`gate-${this.gates.length}`, "");
    const holder = spawn("flock", [file, "sh", "-c", "echo locked; exec cat"]);
    this.gates.push(holder);
    await once(holder.stdout, "data");
    const command = ["flock", "--shared", file, "true"];
    return { command, wait: command.join(" "), open: () => holder.stdin.end() };
  }

  async close() {
    this.gates.forEach((holder) => holder.stdin?.end());
    await this.run("cancel", "--all", "--all-users", "--force").catch(() => undefined);
    await expect.poll(() => this.json("ls", "--limit", 1)).toEqual([]);
    await this.run("server", "stop");
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }

  private own(file: string) {
    if (ACCOUNT) {
      chownSync(file, ACCOUNT.uid, ACCOUNT.gid);
    }
  }
}
