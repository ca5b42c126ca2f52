/** `make bench-dashboard`. docs/performance.md describes the method. */

import { readFileSync, rmSync } from "node:fs";
import path from "node:path";

import { type Browser, expect, type Page, test } from "@playwright/test";

import { Corq } from "../tests/support/corq";
import { IS_IN_BED } from "../tests/support/kube";
import {
  Cluster,
  FULL,
  LAST_RATE,
  nameOfJob,
  type Size,
  SMALL,
  WAITING_JOB,
  writeLog,
} from "./loads";
import {
  bundleBytes,
  frameTimes,
  type Sign,
  timeToAnswer,
  timeToLoad,
  weigh,
  type Weight,
} from "./probes";
import { figure, mean, median, ms, printTable, progress, quantile, ratio } from "./report";

const ROUNDS = 3;
const SUBMISSIONS = 100;

interface View {
  name: string;
  address: string;
  sign: Sign;
}

interface Action {
  name: string;
  view: View;
  prepare?: (page: Page) => Promise<void>;
  act: (page: Page) => Promise<void>;
  sign: Sign;
}

function view(name: string, address: string, selector: string, text?: string): View {
  return { name, address, sign: { selector, text } };
}

const MAP = view("Cluster", "/", ".node-tile .gpu-cell");
const NODE = view("A node", "/nodes/gpu1", "tbody tr");
const QUEUE = view("Queue", "/jobs", "tbody tr");
const TIMELINE = view("Timeline", "/timeline", ".bar.running");
const JOB = view("A waiting job", `/jobs/${SMALL.jobs}`, "main h1", "run-");
const VIEWS = [
  MAP,
  NODE,
  QUEUE,
  TIMELINE,
  JOB,
  view("Submit", "/submit", "form input"),
  view("Usage", "/usage", "main .card"),
  view("Admin, the nodes", "/admin/nodes", "tbody tr"),
];
const TEN_PAGES = [MAP, MAP, MAP, QUEUE, QUEUE, QUEUE, TIMELINE, TIMELINE, NODE, JOB];

function click(name: string, on: View, label: string, sign: Sign): Action {
  const act = (page: Page) => page.getByRole("button", { name: label, exact: true }).click();
  return { name, view: on, act, sign };
}

function queueActions({ jobs }: Size): Action[] {
  const wanted = nameOfJob(jobs - 1);
  // The table is busy until it has the rows for its new address.
  const sorted = (text: string) => ({ selector: "th[aria-sort]", text });
  return [
    click("Sort the queue by time of submission", QUEUE, "Submitted", sorted("Submitted")),
    click("Sort the queue by name", QUEUE, "Name", sorted("Name")),
    click("The queue's last page", QUEUE, "Last", { selector: ".pager :disabled", text: "Last" }),
    {
      name: "Search the queue, with the pause after typing",
      view: QUEUE,
      act: (page) => page.getByRole("searchbox").fill(wanted),
      sign: { selector: "tbody tr", text: wanted },
    },
  ];
}

function logActions(log: View): Action[] {
  return [
    {
      name: "Jump to the log's middle",
      view: log,
      act: (page) => page.getByRole("slider").fill("500"),
      sign: { selector: "[role=log]", text: "middle part" },
    },
    {
      name: "Search the whole log",
      view: log,
      prepare: (page) => page.getByRole("searchbox").fill("needle"),
      act: (page) => page.getByRole("searchbox").press("Shift+Enter"),
      sign: { selector: "[role=log] [aria-current]", text: "needle" },
    },
  ];
}

/** What was measured at one size. */
class Figures {
  readonly times = new Map<string, number>();
  readonly weights = new Map<string, Weight>();
}

/** A browser of its own, signed in to one server. */
class Visitor {
  private constructor(
    readonly page: Page,
    private readonly origin: string,
  ) {}

  static async signIn(browser: Browser, corq: Corq): Promise<Visitor> {
    const link = await corq.run("dashboard");
    const page = await browser.newPage();
    await page.goto(link);
    await expect(page.getByRole("banner").getByText("Live")).toBeVisible();
    return new Visitor(page, new URL(link).origin);
  }

  open({ address, sign }: View): Promise<number> {
    return timeToLoad(this.page, `${this.origin}/ui${address}`, sign);
  }

  /** An open page would go on asking. */
  async leave(): Promise<void> {
    await this.page.goto("about:blank");
  }

  async measure(figures: Figures, views: View[], actions: Action[]): Promise<void> {
    for (const view of views) {
      figures.times.set(view.name, await medianOfRounds(() => this.open(view)));
      figures.weights.set(view.name, await weigh(this.page));
    }
    for (const action of actions) {
      figures.times.set(action.name, await medianOfRounds(() => this.perform(action)));
    }
    await this.leave();
  }

  async scroll(view: View, selector: string, pixels: number): Promise<string[]> {
    await this.open(view);
    const times = await frameTimes(this.page, selector, pixels);
    await this.leave();
    const name = `${view.name}, ${Math.abs(pixels)} pixels a frame`;
    return [name, ...[0.5, 0.95, 1].map((share) => ms(quantile(times, share)))];
  }

  private async perform({ view, prepare, act, sign }: Action): Promise<number> {
    await this.open(view);
    await prepare?.(this.page);
    await expect(this.page.locator(sign.selector, { hasText: sign.text })).toHaveCount(0);
    return timeToAnswer(this.page, () => act(this.page), sign);
  }
}

async function medianOfRounds(measure: () => Promise<number>): Promise<number> {
  const times: number[] = [];
  while (times.length < ROUNDS) {
    times.push(await measure());
  }
  return median(times);
}

/** The pauses let pages react to each change, as they would to a steady flow of jobs. */
async function timeSubmissions(corq: Corq): Promise<number[]> {
  await corq.shell(
    `hyperfine -N --runs ${SUBMISSIONS} --prepare 'sleep 0.07' --export-json times.json ` +
      `'corq submit ${WAITING_JOB.join(" ")} -- true'`,
  );
  const { results } = JSON.parse(readFileSync(path.join(corq.folder, "times.json"), "utf8"));
  return results[0].times.map((seconds: number) => 1000 * seconds);
}

async function compareSubmissions(browser: Browser, corq: Corq): Promise<string[][]> {
  const before = await timeSubmissions(corq);
  const visitors: Visitor[] = [];
  for (const view of TEN_PAGES) {
    const visitor = await Visitor.signIn(browser, corq);
    await visitor.open(view);
    visitors.push(visitor);
  }
  const watched = await timeSubmissions(corq);
  await Promise.all(visitors.map(({ page }) => page.close()));
  const alone = [...before, ...(await timeSubmissions(corq))];

  const statistics = {
    Median: median,
    Mean: mean,
    "95th percentile": (times: number[]) => quantile(times, 0.95),
  };
  return Object.entries(statistics).map(([name, of]) => [
    name,
    ms(of(alone)),
    ms(of(watched)),
    ratio(of(watched), of(alone)),
  ]);
}

function printSizes(small: Figures, full: Figures): void {
  const timesOf = (name: string) => {
    const [base, time] = [small, full].map(({ times }) => times.get(name) ?? NaN);
    return [name, ms(base), ms(time), ratio(time, base)];
  };
  printTable(
    ["Opening", "Small", "Full", "Ratio", "Elements", "Heap"],
    [...full.weights].map(([name, { elements, heapBytes }]) => [
      ...timesOf(name),
      figure(elements),
      `${figure(heapBytes / 2 ** 20, 1)} MiB`,
    ]),
  );
  const actions = [...full.times.keys()].filter((name) => !full.weights.has(name));
  printTable(["Action", "Small", "Full", "Ratio"], actions.map(timesOf));
}

async function measureLog(visitor: Visitor, corq: Corq, size: Size, figures: Figures) {
  const log = view("A log", `/jobs/${await writeLog(corq, size)}/logs`, "[role=log]", "the end");
  await visitor.measure(figures, [log], logActions(log));
  return log;
}

async function measureSweep(visitor: Visitor, cluster: Cluster, size: Size, figures: Figures) {
  const sweep = view("A sweep", `/experiments/${await cluster.addSweep(size)}`, "tbody tr");
  const lastRate = { selector: "tbody td", text: LAST_RATE };
  await visitor.measure(
    figures,
    [view("Experiments", "/experiments", "tbody tr"), sweep],
    [
      click("Sort the trials by a parameter", sweep, "seed", lastRate),
      click("The trials' last page", sweep, "Last", lastRate),
    ],
  );
}

const servers: Corq[] = [];

// Cancelling would take longer than all the rest, and the pods end with the bed.
test.afterEach(async () => {
  for (const corq of servers) {
    await corq.run("server", "stop");
    rmSync(corq.folder, { recursive: true, force: true, maxRetries: 5 });
  }
});

test("the dashboard, small and at full size", async ({ browser }) => {
  expect(IS_IN_BED, "it needs NODES=0 CONTROLLERS=0 testbed/kubernetes").toBe(true);
  const [small, full] = [new Figures(), new Figures()];
  const [corq, local] = [new Corq(), new Corq()];
  servers.push(corq, local);

  progress("a small cluster");
  const cluster = new Cluster(corq);
  await cluster.growTo(SMALL);
  const visitor = await Visitor.signIn(browser, corq);
  const bundle = await bundleBytes(visitor.page);
  await visitor.measure(small, VIEWS, queueActions(SMALL));
  await measureSweep(visitor, cluster, SMALL, small);

  progress(`growing to ${figure(FULL.nodes)} nodes and ${figure(FULL.jobs)} jobs`);
  await cluster.growTo(FULL);
  progress("the full cluster");
  await visitor.measure(full, VIEWS, queueActions(FULL));
  const frames = [await visitor.scroll(MAP, ".node-grid", 25)];
  progress("submitting");
  const submissions = await compareSubmissions(browser, corq);
  progress(`a sweep of ${figure(FULL.trials)}`);
  await measureSweep(visitor, cluster, FULL, full);

  progress("the logs");
  const reader = await Visitor.signIn(browser, local);
  await measureLog(reader, local, SMALL, small);
  frames.push(await reader.scroll(await measureLog(reader, local, FULL, full), "[role=log]", -100));

  printSizes(small, full);
  printTable(["Frames while scrolling", "Median", "95th percentile", "Longest"], frames);
  printTable(["`corq submit`", "No page open", "Ten pages open", "Ratio"], submissions);
  const kib = (bytes: number) => `${figure(bytes / 1024)} KiB`;
  console.log(
    `\nThe bundle takes ${kib(bundle.sent)} as sent, and ${kib(bundle.unpacked)} unpacked.`,
  );
});
