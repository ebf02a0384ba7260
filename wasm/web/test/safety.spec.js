import AxeBuilder from "@axe-core/playwright";
import { expect } from "@playwright/test";

import { driver, example, listen, test } from "./fixture.js";

test("a share link carries the files and the settings in its fragment", async ({ app, page, context, site }) => {
  await app.paste(`# café 🔑\n${example("old-release/bucket.yaml")}`);
  await page.getByLabel("Config Connector").selectOption("1.105.0");
  await app.click("Share");
  await expect(page.locator("#notice")).toHaveText("Copied the link");
  const link = await page.evaluate(() => navigator.clipboard.readText());
  expect(link.split("#")[0]).toBe(site);

  const other = await context.newPage();
  await other.goto(link);
  await expect(driver(other).status).toHaveText("1 error in 1 resource · Config Connector 1.105.0");
  await expect(driver(other).editor).toContainText("# café 🔑");
  await other.goto(link.slice(0, -20));
  await expect(other.getByRole("dialog")).toContainText("damaged or cut short");
});

test("sharing a secret needs consent, and no finding shows it", async ({ app, page }) => {
  await app.paste("{apiVersion: v1, kind: Secret, metadata: {name: Bad}, stringData: {a: hunter2}}");
  await expect(page.locator(".snippet")).toContainText("a: *******");
  await app.click("Share");
  await expect(page.getByRole("dialog")).toContainText("manifests.yaml");
  await app.click("Cancel");
  expect(page.url()).not.toContain("#");
  await app.click("Share");
  await app.click("Share anyway");
  await expect(page).toHaveURL(/#v1\//);
});

test("markup in a name stays text", async ({ app, page }) => {
  const markup = "<img class=planted src=x>";
  const text = `${example("pod-403/app.yaml")}---\n${example("pod-403/iam.yaml")}`.replaceAll("name: checkout\n", `name: "A ${markup}"\n`);
  await app.drop({ [`${markup}.yaml`]: text });
  for (const tab of ["Findings", "Identity", "Order", "Rendered"]) {
    await app.tab(tab);
    if (tab === "Rendered") await page.getByLabel("Render despite findings").check();
    await expect(page.locator("#panel")).toContainText(`A ${markup}`);
    await expect(page.locator(".planted")).toHaveCount(0);
  }
});

test("the policy keeps the page and its worker from another origin", async ({ app, page }) => {
  let requests = 0;
  const other = await listen((_, response) => response.end(String(++requests)));
  await expect(app.status).toContainText("1 error, 1 warning");
  const attempt = (origin) => fetch(origin, { mode: "no-cors" }).then(() => "sent", () => "blocked");
  const outcomes = await Promise.all([page, ...page.workers()].map((realm) => realm.evaluate(attempt, other.origin)));
  other.close();
  expect([outcomes, requests]).toEqual([["blocked", "blocked"], 0]);
});

test("the worker is replaced after a trap", async ({ app, page }) => {
  await page.workers()[0].evaluate(() => {
    Array.prototype.flatMap = () => {
      throw new WebAssembly.RuntimeError("unreachable");
    };
  });
  await app.editor.press("#");
  await expect(page.getByRole("alert")).toContainText("The checker stopped (unreachable)");
  await app.editor.press("#");
  await expect(app.status).toContainText("1 error, 1 warning");
});

test("loading and a failure to load are shown", async ({ page, site }) => {
  const request = new Promise((resolve) => page.route("**/*.wasm", resolve));
  await page.goto(site);
  await expect(page.locator("#panel")).toContainText("Loading the checker");
  await (await request).fulfill({ status: 503 });
  await expect(page.getByRole("alert")).toContainText("could not be loaded: the server answered 503");
});

test("the keyboard passes through the editor and works the tabs", async ({ app, page }) => {
  await app.editor.focus();
  for (const key of ["Tab", "Tab", "ArrowRight"]) await page.keyboard.press(key);
  await expect(page.getByRole("tab", { name: "Identity", selected: true })).toBeFocused();
  await page.locator(".node.workload").press("Enter");
  await expect(app.editor).toBeFocused();
});

for (const colorScheme of ["light", "dark"]) {
  for (const width of [1440, 390]) {
    test(`axe finds nothing serious: ${colorScheme}, ${width} px`, async ({ app, page }, info) => {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 860 });
      const scan = async (name) => {
        await page.screenshot({ path: info.outputPath(`${name}.png`), fullPage: true });
        const { violations } = await new AxeBuilder({ page }).analyze();
        const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
        expect(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`), name).toEqual([]);
        expect(await page.evaluate(() => document.documentElement.scrollWidth), name).toBe(width);
      };
      await page.getByRole("button", { name: /^iam\.yaml:17/ }).click();
      await page.getByText("Preview the fix").first().click();
      await scan("Findings");
      await app.click("workload-identity-mismatch");
      await expect(page.getByRole("dialog")).toBeVisible();
      await scan("Rule");
      await app.click("Close");
      await page.getByLabel("Deployer").selectOption("argocd");
      for (const tab of ["Identity", "Order", "Rendered"]) {
        await app.tab(tab);
        await scan(tab);
      }
    });
  }
}
