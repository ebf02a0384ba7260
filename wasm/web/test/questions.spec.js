import { expect } from "@playwright/test";

import { example, test } from "./fixture.js";

test("the picker narrows findings and counts to one cluster", async ({ app, page }) => {
  await app.example("clusters");
  await expect(page.locator("#panel")).toContainText("Workload Identity: 1 holds, 1 broken, 1 unconfirmed");
  await page.getByLabel("Cluster").selectOption("dev");
  await expect(page.locator("#panel")).toContainText("Workload Identity: 1 holds, 0 broken, 0 unconfirmed");
  await expect(page.locator(".command code")).toHaveText("iamgate check --cluster dev .");
  await app.tab("Identity");
  await expect(page.locator("#panel h2")).toContainText("1 holds, 0 broken, 0 unconfirmed");
  await app.example("pod-403");
  await expect(page.getByLabel("Cluster")).toBeDisabled();
});

test("who can, and can, are completed, drawn and lead to the source", async ({ app, page }) => {
  await app.drop({ "main.tf": example("who-can/main.tf"), "reports.yaml": example("who-can/reports.yaml") });
  await app.tab("Who can");
  const take = async (label, list, typed) => {
    await page.getByLabel(label, { exact: true }).fill(typed);
    await page.getByLabel(label, { exact: true }).fill(await page.locator(`#${list}-names option`).first().getAttribute("value"));
  };
  await take("Permission", "permission", "secretmanager.versions.acc");
  await take("Resource", "on", "db-pass");
  await page.keyboard.press("Enter");
  await expect(page.locator(".path-of .principal b")).toHaveText(["serviceAccount:ledger@acme-prod.iam.gserviceaccount.com", "serviceAccount:acme-dev.svc.id.goog[dev/reports]"]);
  await page.locator(".path-of").last().getByRole("button").first().click();
  await expect(app.line).toContainText("roles/iam.workloadIdentityUser");

  await take("Principal", "who", "auditors");
  await app.click("Ask");
  await expect(page.locator("#panel")).toContainText(/No: nothing.*auditors.*smallest predefined role.*secretAccessor/);
  await page.getByLabel("Permission", { exact: true }).fill("secretmanager.versions.acess");
  await app.click("Ask");
  await expect(page.getByRole("alert")).toContainText("did you mean secretmanager.versions.access");
});

test("why walks a workload's chain", async ({ app, page }) => {
  await app.example("why");
  await expect(page.locator(".trail > .broken")).toContainText([/egress/, /permission.*acme-photos/]);
  await page.locator(".trail > .holds").first().getByRole("button").click();
  await expect(app.line).toContainText("serviceAccountName: thumbnails");
});

const MEMBER = "apiVersion: iam.cnrm.cloud.google.com/v1beta1\nkind: IAMPartialPolicy\n";

for (const [where, text, typed, key, line] of [
  ["at the top level", "apiVersion: v1\n", "meta", "Enter", "metadata: "],
  ["an apiVersion", "kind: IAMPolicy\n", "apiVersion: iam", "Tab", "apiVersion: iam.cnrm.cloud.google.com/v1beta1"],
  ["after a list's dash", `${MEMBER}spec:\n  bindings:\n  `, "- ", "Enter", "  - role: "],
  ["after a dash in a list's item", `${MEMBER}spec:\n  bindings:\n    - role: a\n      members:\n        - `, "memberF", "Enter", "        - memberFrom: "],
  ["a role", `${MEMBER}spec:\n  bindings:\n  - role: `, "roles/iam.workloadIdentityU", "Tab", "  - role: roles/iam.workloadIdentityUser"],
]) {
  test(`it completes ${where}`, async ({ app, page }) => {
    await app.paste(text);
    await page.keyboard.type(typed);
    await expect(page.locator(".cm-completionLabel").first()).toBeVisible();
    // A list that has only just opened ignores keys.
    await page.waitForTimeout(300);
    await page.keyboard.press(key);
    expect(await app.line.textContent()).toBe(line);
  });
}
