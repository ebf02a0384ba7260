import { fileURLToPath } from "node:url";

import { expect } from "@playwright/test";

import { example, fleet, test } from "./fixture.js";

test("it opens on findings, and jumps to both ends of one", async ({ app, page }) => {
  await page.getByRole("button", { name: /^iam\.yaml:17/ }).click();
  expect(await app.selection()).toBe("store");
  await page.getByRole("button", { name: /^app\.yaml:7/ }).click();
  await expect(page.locator("#file-name")).toHaveText("app.yaml");
  expect(await app.selection()).toBe("shop");
  await app.click("workload-identity-mismatch");
  await expect(page.getByRole("dialog")).toContainText("When to ignore");
});

test("every example shows a fault or a path", async ({ app, page }) => {
  const names = await page.locator("#examples option").evaluateAll((options) => options.slice(1).map(({ value }) => value));
  expect(names.length).toBeGreaterThan(4);
  for (const name of names) {
    await app.example(name);
    await expect(page.locator("#panel :is(.finding:not(.note), .broken, .path-of)").first(), name).toBeVisible();
  }
});

test("it checks as you type", async ({ app, page }) => {
  await page.getByRole("button", { name: /^iam\.yaml:17/ }).click();
  await page.keyboard.type("shop");
  await expect(app.status).toContainText("1 warning in 5 resources");
  await page.keyboard.type("s");
  await expect(page.locator(".cm-lintRange-error").first()).toHaveText("shops");
});

test("spans and fixes are exact after characters outside the basic plane", async ({ app, page }) => {
  await app.paste("{apiVersion: iam.cnrm.cloud.google.com/v1beta1, kind: IAMServiceAccount, metadata: {name: checkout}, spec: {description: 🔑é🔑, displayNme: a}}");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("displayNme");
  await expect(page.locator(".place mark")).toHaveText("displayNme");
  await page.getByText("Preview the fix").click();
  await app.click("Apply the fix");
  await expect(app.editor).toContainText("🔑é🔑, displayName: a}}");
});

test("a fix is previewed, applied and undone", async ({ app, page }) => {
  await page.getByText("Preview the fix").first().click();
  await expect(page.locator("details[open] del")).toContainText("[store/checkout]");
  await expect(page.locator("details[open] ins")).toContainText("[shop/checkout]");
  await app.click("Apply the fix");
  await expect(app.status).toHaveText(/^1 warning/);
  expect(await app.download("Download")).toBe(example("pod-403/iam.yaml").replace("store/", "shop/"));
  await app.editor.press("ControlOrMeta+z");
  await expect(app.status).toContainText("1 error, 1 warning");
});

test("a dropped folder brings its overlays, settings and ignore files", async ({ app, page }) => {
  const paths = ["base/kustomization.yaml", "base/identity.yaml", "staging/kustomization.yaml"];
  await app.drop({
    ...Object.fromEntries(paths.map((path) => [path, example(`overlays/${path}`).replaceAll("\n", "\r\n")])),
    ".iamgate.yaml": "kccVersion: 1.126.0\nrules: {missing-referent: error}\n",
    ".gitignore": "out/\n",
    "out/key.yaml": example("checkout/key.yaml"),
    "wide.yaml": Buffer.from("\ufeff{apiVersion: v1, kind: Namespace, metadata: {name: mail}}", "utf16le"),
    "chart/Chart.yaml": "apiVersion: v2\nname: a\nversion: 1.0.0\n",
    "chart/templates/a.yaml": "kind: ServiceAccount\nmetadata: {annotations: {iam.gke.io/gcp-service-account: x}}\n",
    "README.md": "# Deploy",
  });
  await expect(app.status).toHaveText("2 errors in 3 resources · Config Connector 1.126.0");
  await expect(page.locator(".finding")).toContainText(["In the overlay staging", "Helm is not available here"]);
  await expect(page.locator("#tree button")).toHaveCount(7);
});

test("a picked folder's overlays can be rendered", async ({ app, page }) => {
  await page.locator("#folder-input").setInputFiles(fileURLToPath(new URL("../../../examples/overlays", import.meta.url)));
  await expect(app.status).toContainText("1 warning in 4 resources");
  await app.tab("Rendered");
  await page.getByLabel("What to render").selectOption("staging");
  await expect(page.locator(".rendered")).toContainText("name: staging-mailer");
});

test("the release picker wins over the settings, and shows in the command", async ({ app, page }) => {
  await app.example("old-release");
  await expect(page.locator(".finding")).toContainText("added in 1.120.0, you run 1.105.0");
  await page.getByLabel("Config Connector").selectOption("1.126.0");
  await page.getByLabel("Default project").fill("it's");
  await expect(page.locator(".command code")).toHaveText("iamgate check --kcc-version 1.126.0 --project 'it'\\''s' .");
  await expect(app.status).toContainText("No faults");
});

test("fields complete from the chosen release, and hovering describes them", async ({ app, page }) => {
  await app.paste("apiVersion: storage.cnrm.cloud.google.com/v1beta1\nkind: StorageBucket\nmetadata: {name: receipts}\nspec:\n  location: EU\n  ");
  const offered = page.locator(".cm-completionLabel");
  for (const [release, times] of [["1.105.0", 0], ["1.126.0", 1]]) {
    await page.getByLabel("Config Connector").selectOption(release);
    await expect(app.status).toContainText(release);
    await app.editor.press("Control+Space");
    await expect(offered.getByText("versioning")).toHaveCount(1);
    await expect(offered.getByText("softDeletePolicy")).toHaveCount(times);
  }
  await page.keyboard.type("softDeletePolicy:\n");
  await page.keyboard.type("reten");
  await expect(offered).toHaveText(["retentionDurationSeconds"]);
  await page.keyboard.press("Escape");

  await app.editor.getByText("location").hover();
  await expect(page.locator(".field-card")).toContainText(/StorageBucket\.spec\.location.*string.*Immutable/);
});

test("the identity graph marks the broken link among 50 accounts", async ({ app, page }) => {
  await app.paste(fleet());
  await app.tab("Identity");
  await expect(page.getByRole("heading", { name: "50 Google accounts. Links: 150 hold, 1 broken, 0 unconfirmed" })).toBeVisible();
  await expect(page.locator(".lane").first()).toContainText(/Deployment.*shop\/service-30.*broken.*storage\.objectCreator/);
  const boxes = await page.locator(".node").evaluateAll((nodes) => nodes.map((node) => node.getBoundingClientRect().toJSON()));
  const overlap = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  expect(boxes.filter((a) => a.width < 90 || boxes.some((b) => overlap(a, b)))).toEqual([]);
  await page.locator(".edge.broken").click();
  expect(await app.selection()).toBe("store");
  await page.getByLabel("Filter the graph").fill("service-42");
  await expect(page.locator(".lane")).toHaveCount(1);
});

test("the order is drawn as columns, and rendered", async ({ app, page }) => {
  await page.getByRole("button", { name: /^iam\.yaml:17/ }).click();
  await page.keyboard.type("shop");
  await page.getByLabel("Deployer").selectOption("argocd");
  await app.tab("Order");
  await expect(page.locator(".stages h3")).toHaveText([/wave -2/, /wave -1/, /wave 0/]);
  await page.locator(".stages > li").nth(1).getByRole("button", { name: /checkout-pods/ }).click();
  expect(await app.selection()).toBe("checkout-pods");
  await app.tab("Rendered");
  expect(await app.download("Download YAML")).toContain('argocd.argoproj.io/sync-wave: "-2"');

  await app.example("waves");
  await app.click("Discard");
  await expect(page.locator("#panel")).toContainText("Nothing is rendered");
  await page.getByLabel("Render despite findings").check();
  await expect(page.locator(".rendered")).toContainText("reports-pods");
});

test("pasted Terraform is checked", async ({ app, page }) => {
  await app.paste(example("deferred-lookup/main.tf"));
  await expect(page.locator("#file-name")).toHaveText("manifests.yaml");
  await app.click("Rename to main.tf");
  await expect(page.locator(".cm-lintRange-warning")).toHaveText("google_container_node_pool.batch");
});

test("the report downloads", async ({ app }) => {
  expect(JSON.parse(await app.download("Download SARIF")).runs[0].results[0].ruleId).toBe("workload-identity-mismatch");
  expect(JSON.parse(await app.download("Download JSON")).summary).toMatchObject({ errors: 1, warnings: 1 });
});

test("files are added, renamed and removed, and bad settings are explained", async ({ app, page }) => {
  await app.click("New");
  await page.getByLabel("Path").fill("settings.yaml");
  await page.keyboard.press("Enter");
  await expect(page.locator("#file-name")).toHaveText("settings.yaml");
  await page.keyboard.type("profil: strict");
  await app.click("Rename");
  await page.getByLabel("Path").fill(".iamgate.yaml");
  await app.click("OK");
  await expect(page.getByRole("alert")).toContainText(/\.iamgate\.yaml:1: .*did you mean profile/);
  await app.click("Remove");
  await page.getByRole("dialog").getByRole("button", { name: "Remove" }).click();
  await expect(app.status).toContainText("1 error, 1 warning");
});
