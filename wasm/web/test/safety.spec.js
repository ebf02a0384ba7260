import { expect } from "@playwright/test";

import { example, listen, test } from "./fixture.js";

test("markup in a name stays text", async ({ app, page }) => {
  const markup = "<img class=planted src=x>";
  const text = `${example("pod-403/app.yaml")}---\n${example("pod-403/iam.yaml")}`.replaceAll("name: checkout\n", `name: "A ${markup}"\n`);
  await app.drop({ [`${markup}.yaml`]: text });
  for (const tab of ["Findings", "Identity", "Why", "Order", "Rendered"]) {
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
    Array.prototype.map = () => {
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
