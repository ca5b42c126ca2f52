/** Measurements that are taken inside the page, by its own clock. */

import type { Page } from "@playwright/test";

/** An element that shows that the data is there. */
export interface Sign {
  selector: string;
  text?: string;
}

const PATIENCE_MS = 60_000;
const FRAMES = 180;

/** The page's time in the first frame after the sign is drawn and nothing is loading any more. */
function shownAt(page: Page, sign: Sign): Promise<number> {
  return page.evaluate(
    async ({ selector, text = "", patience }) => {
      const isShown = () =>
        !document.querySelector("[aria-busy=true]") &&
        [...document.querySelectorAll(selector)].some((one) => one.textContent.includes(text));
      const deadline = performance.now() + patience;
      while (!isShown()) {
        if (performance.now() > deadline) {
          throw new Error(`${location.href} never showed ${selector} ${text}`);
        }
        await new Promise(requestAnimationFrame);
      }
      await new Promise(requestAnimationFrame);
      return performance.now();
    },
    { ...sign, patience: PATIENCE_MS },
  );
}

/** From the start of the navigation. */
export async function timeToLoad(page: Page, url: string, sign: Sign): Promise<number> {
  await page.goto(url, { waitUntil: "commit" });
  return shownAt(page, sign);
}

/** From the first event that `act` causes. */
export async function timeToAnswer(page: Page, act: () => Promise<void>, sign: Sign) {
  const start = await page.evaluateHandle(() => {
    const first = { at: Infinity };
    for (const type of ["click", "input", "keydown"]) {
      addEventListener(type, ({ timeStamp }) => (first.at = Math.min(first.at, timeStamp)), true);
    }
    return first;
  });
  const [end] = await Promise.all([shownAt(page, sign), act()]);
  return end - (await start.jsonValue()).at;
}

/** The times between frames, while the element scrolls by `pixels` in each. */
export function frameTimes(page: Page, selector: string, pixels: number): Promise<number[]> {
  return page.locator(selector).evaluate(
    async (element, { pixels, frames }) => {
      const times: number[] = [];
      let moves = 0;
      let last = await new Promise(requestAnimationFrame);
      while (times.length < frames) {
        const before = element.scrollTop;
        element.scrollTop += pixels;
        moves += element.scrollTop === before ? 0 : 1;
        const now = await new Promise(requestAnimationFrame);
        times.push(now - last);
        last = now;
      }
      if (moves < 0.9 * frames) {
        throw new Error(`it moved in only ${moves} of ${frames} frames`);
      }
      return times;
    },
    { pixels, frames: FRAMES },
  );
}

export interface Weight {
  elements: number;
  heapBytes: number;
}

export async function weigh(page: Page): Promise<Weight> {
  const devTools = await page.context().newCDPSession(page);
  await devTools.send("HeapProfiler.collectGarbage");
  const { usedSize } = await devTools.send("Runtime.getHeapUsage");
  await devTools.detach();
  const elements = await page.evaluate(() => document.querySelectorAll("*").length);
  return { elements, heapBytes: usedSize };
}

/** The page and its assets, as they were sent and unpacked. */
export function bundleBytes(page: Page): Promise<{ sent: number; unpacked: number }> {
  return page.evaluate(() => {
    const files = performance
      .getEntries()
      .filter((entry) => entry instanceof PerformanceResourceTiming)
      .filter(({ name }) => new URL(name).pathname.startsWith("/ui/"));
    return {
      sent: files.reduce((sum, file) => sum + file.encodedBodySize, 0),
      unpacked: files.reduce((sum, file) => sum + file.decodedBodySize, 0),
    };
  });
}
