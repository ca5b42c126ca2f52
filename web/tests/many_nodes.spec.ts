import { expect, HOSTILE, test } from "./support/fixtures";
import { IS_IN_BED, Kube } from "./support/kube";
import { expectGoodManners } from "./support/manners";

test.skip(!IS_IN_BED, "it needs NODES=0 CONTROLLERS=0 testbed/kubernetes");

test("the map grows to 1,000 nodes, and draws those in view", async ({ corq, open, page }) => {
  const kube = new Kube();
  const addNodes = (first: number, last: number) =>
    Promise.all(
      Array.from({ length: last - first + 1 }, (_, n) => kube.addNode(`gpu${first + n}`)),
    );
  kube.serve(corq);
  await open("/");
  await expect(page.getByText("No node has joined yet")).toBeVisible();

  await addNodes(1, 11);
  await kube.addNode("gpu12", { product: "NVIDIA-H100-80GB-HBM3" });
  const map = page.getByRole("grid");
  const names = map.getByRole("rowheader").getByRole("link");
  await expect(names).toHaveText(Array.from({ length: 12 }, (_, n) => `gpu${n + 1}`));

  const flags = ["--name", HOSTILE, "--gpus", "h100:2", "--image", "corq.test/busybox:1"];
  const job = await corq.submit(...flags, "--", "true");
  const held = map.getByRole("link", { name: HOSTILE });
  const tooltip = page.getByRole("tooltip");
  await expect(held).toHaveCount(2);
  await held.first().hover();
  await expect(tooltip).toContainText(HOSTILE);

  await addNodes(13, 999);
  await kube.addNode("gpu1000", { isReady: false });
  await expect(map).toHaveAttribute("aria-rowcount", "1000");
  expect(await names.count()).toBeLessThan(150);

  // The whole map is one stop between the legend and the teams.
  await page.mouse.move(0, 0);
  await page.getByRole("button", { name: "Drained" }).focus();
  await page.keyboard.press("Tab");
  await page.keyboard.press("End");
  await expect(names.last()).toHaveText("gpu1000");
  await page.keyboard.press("ArrowRight");
  await expect(tooltip).toContainText(/gpu1000.*GPU 0.*Faulty/);
  await page.keyboard.press("Tab");
  await expect(map.locator(":focus").or(map.and(page.locator(":focus")))).toHaveCount(0);

  await page.getByRole("button", { name: "Faulty 8" }).click();
  await expect(names).toHaveText(["gpu1000"]);
  await page.getByRole("button", { name: "Show all" }).click();
  await page.getByLabel("GPU type").selectOption("h100");
  await expect(names).toHaveText(["gpu12"]);
  await expectGoodManners(page);

  const [card] = (await corq.json("show", job)).replicas[0].gpus;
  await map.focus();
  for (let step = 0; step <= card; step += 1) {
    await page.keyboard.press("ArrowRight");
  }
  await page.keyboard.press("Enter");
  await expect(page).toHaveURL(new RegExp(`/ui/jobs/${job}$`));
});
