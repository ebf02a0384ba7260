import { deflateRawSync } from "node:zlib";

import { expect } from "@playwright/test";

import { driver, example, test } from "./fixture.js";

const SECRET = "{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {a: hunter2}}";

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
  await expect(page).toHaveURL(/#v2\//);
});

test("a generator's files, and a variable that another file marks sensitive, are warned of", async ({ app, page }) => {
  await app.drop({
    "kustomization.yaml": "secretGenerator:\n  - name: db\n    envs: [db.env]\nconfigMapGenerator:\n  - name: plain\n    envs: [plain.env]\n",
    "db.env": "DB=hunter2\n",
    "plain.env": "COLOUR=blue\n",
    "infra/main.tf": 'variable "seed" {\n  sensitive = true\n}\n',
    "infra/terraform.tfvars": 'seed = "hunter2"\n',
  });
  await app.click("Share");
  await expect(page.getByRole("dialog").getByRole("listitem")).toHaveText(["db.env", "infra/terraform.tfvars", "kustomization.yaml"]);
});

test("a removed Secret is gone from the address", async ({ app, page, site }) => {
  await app.create("secret.yaml", SECRET);
  await app.click("Share");
  await app.click("Share anyway");
  await expect(page).toHaveURL(/#v/);
  await app.click("Remove");
  await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await expect(page).toHaveURL(site);
});

test("a link that is cut or damaged anywhere says so", async ({ app, page, site }) => {
  await app.click("Share");
  await expect(page).toHaveURL(/#v/);
  const fragment = new URL(page.url()).hash;
  const changed = (at) => fragment.slice(0, at) + (fragment[at] === "A" ? "B" : "A") + fragment.slice(at + 1);
  const cuts = [2, 3, 4, 40, fragment.length - 2].map((length) => fragment.slice(0, length));
  for (const damaged of [...cuts, ...Array.from({ length: 12 }, (_, n) => changed(30 + 31 * n))]) {
    await page.goto(site + damaged);
    await expect(page.getByRole("dialog"), damaged).toContainText("This link is damaged");
    await app.click("Close");
  }
});

test("a link of version 1 opens", async ({ page, site }) => {
  const json = JSON.stringify({ files: [{ path: "bucket.yaml", text: example("old-release/bucket.yaml") }], options: { kccVersion: "1.105.0" } });
  await page.goto(`${site}#v1/${deflateRawSync(json).toString("base64url")}`);
  await expect(driver(page).status).toHaveText("1 error in 1 resource · Config Connector 1.105.0");
  await expect(page).toHaveURL(/#v1\//);
});
