// Nothing that the user has typed or opened is lost or changed unasked.

import { expect } from "@playwright/test";

import { example, test } from "./fixture.js";

const namespace = (name) => `{apiVersion: v1, kind: Namespace, metadata: {name: ${name}}}`;

/** Whether the browser would ask before the page is left. */
const warnsOnLeaving = (page) => page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));

test("a manifest with `data: {}` keeps its name", async ({ app, page }) => {
  await app.paste("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {}\n");
  await expect(app.status).toContainText("No faults in 1 resource");
  await expect(app.files).toHaveText(["manifests.yaml"]);
  await expect(page.getByRole("button", { name: /^Rename to/ })).toHaveCount(0);
});

test("typing can be undone after a rename", async ({ app, page }) => {
  await app.paste(namespace("shop"));
  await app.click("Rename");
  await page.getByLabel("Path").fill("shop.yaml");
  await app.click("OK");
  await expect(app.files).toHaveText(["shop.yaml"]);
  await app.editor.press("ControlOrMeta+z");
  await expect(app.status).toContainText("Nothing to check yet");
});

test("a file of the same name is asked about, and either can be had back", async ({ app, page }) => {
  await app.add({ "a.yaml": namespace("first"), "b.yaml": namespace("other") });
  await expect(app.files).toHaveText(["a.yaml", "b.yaml"]);
  await app.add({ "a.yaml": namespace("second") });
  await expect(page.getByRole("dialog")).toContainText("a.yaml");
  await app.click("Replace");
  await expect(app.editor).toContainText("second");
  await app.click("Undo adding 1 file");
  await expect(app.editor).toContainText("first");
  await app.add({ "a.yaml": namespace("third") });
  await app.click("Keep both");
  await expect(app.files).toHaveText(["a-2.yaml", "a.yaml", "b.yaml"]);
});

test("a removal, an example and a link over edits are undone", async ({ app, page }) => {
  await app.click("Share");
  await expect(page).toHaveURL(/#v/);
  const link = page.url();
  await app.create("mine.yaml", namespace("mine"));
  const changes = {
    "removing mine.yaml": async () => {
      await app.click("Remove");
      await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
    },
    "opening the example": () => app.example("waves").then(() => app.click("Discard")),
    "opening the link": () => page.goto(link).then(() => app.click("Discard")),
    "clearing the page": () => app.click("Clear").then(() => app.click("Discard")),
  };
  for (const [name, make] of Object.entries(changes)) {
    await make();
    await expect(app.files.getByText("mine.yaml")).toHaveCount(0);
    await app.click(`Undo ${name}`);
    await expect(app.editor).toHaveText(namespace("mine"));
  }
});

test("work that was undone outlives the next change", async ({ app, page }) => {
  await app.create("mine.yaml", namespace("mine"));
  await app.click("Undo adding mine.yaml");
  await app.example("waves");
  await page.locator("#undo").click();
  await page.locator("#undo").click();
  await expect(app.editor).toHaveText(namespace("mine"));
});

test("leaving is warned of just while there is unsaved work", async ({ app, page }) => {
  expect(await warnsOnLeaving(page)).toBe(false);
  await app.paste(example("waves/identity.yaml"));
  expect(await warnsOnLeaving(page)).toBe(true);
  await app.download("Download");
  expect(await warnsOnLeaving(page)).toBe(false);
  await app.editor.press("#");
  expect(await warnsOnLeaving(page)).toBe(true);
});

for (const kind of ["ServiceAccount", "Role"]) {
  test(`Enter leaves \`kind: ${kind}\` as it was typed`, async ({ app, page }) => {
    await app.paste("apiVersion: v1\n");
    await page.keyboard.type(`kind: ${kind}`);
    await expect(page.locator(".cm-completionLabel").first()).toBeVisible();
    // A list that has only just opened ignores keys.
    await page.waitForTimeout(200);
    await page.keyboard.press("Enter");
    await expect(page.locator(".cm-line")).toHaveText(["apiVersion: v1", `kind: ${kind}`, ""]);
  });
}
