// The pictures agree with the findings.

import { expect } from "@playwright/test";
import { rules } from "iamgate";

import { example, test } from "./fixture.js";

const BROKEN = "apiVersion: iam.cnrm.cloud.google.com/v1beta1\nkind: IAMServiceAccount\nmetadata: {name: [\n";

/** The faulty side of a rule's example, if it needs no flags. */
function faulty(doc) {
  const blocks = [...doc.matchAll(/^```(diff|yaml|json|hcl)(?: file=(\S+))?\n(.*?)^```$/gms)];
  const side = (body) => body.split(/(?<=\n)/).filter((line) => line[0] !== "+").map((line) => line.slice(1)).join("");
  return Object.fromEntries(blocks.map(([, language, path = "example.yaml", body]) => [path, language === "diff" ? side(body) : body]));
}

test("each identity finding is shown in Identity, and leads to its own line", async ({ app, page }) => {
  const shown = rules().filter(({ family, severity, doc }) => family === "identity" && severity !== "note" && !/^With `/m.test(doc));
  expect(shown.length).toBeGreaterThan(14);
  for (const { name, doc } of shown) {
    await app.drop(faulty(doc), name);
    await app.tab("Findings");
    const place = await page.locator(".finding", { has: page.getByRole("button", { name, exact: true }) }).locator(".own .path").first().textContent();
    await app.tab("Identity");
    await expect(page.locator("#panel h2"), name).toContainText(/[1-9]\d* broken/);
    await expect(page.locator(".doubts .path").getByText(place, { exact: true }).first(), name).toBeVisible();
  }
});

test("a principal of several lanes leads to the grant of the lane that was clicked", async ({ app, page }) => {
  const grant = (id, role) => `resource "google_service_account_iam_member" "${id}" {
  service_account_id = "projects/acme-prod/serviceAccounts/${id}@acme-prod.iam.gserviceaccount.com"
  role = "roles/iam.${role}"
  member = "group:ops@acme.example"
}
`;
  await app.drop({ "main.tf": grant("checkout", "serviceAccountUser") + grant("invoices", "serviceAccountTokenCreator") });
  await app.tab("Identity");
  await page.locator(".lane", { hasText: "invoices" }).locator(".node.principal").click();
  await expect(app.line).toContainText("serviceAccountTokenCreator");
});

test("Order blames only the overlay that has the fault", async ({ app, page }) => {
  const wave = "patches:\n  - target: {kind: IAMServiceAccount}\n    patch: '[{op: add, path: /metadata/annotations, value: {argocd.argoproj.io/sync-wave: \"5\"}}]'\n";
  await app.drop({
    "base/kustomization.yaml": "resources: [iam.yaml]\n",
    "base/iam.yaml": example("pod-403/iam.yaml"),
    "faulty/kustomization.yaml": `resources: [../base]\n${wave}`,
    "sound/kustomization.yaml": "resources: [../base]\n",
  });
  await page.getByLabel("Deployer").selectOption("argocd");
  await app.tab("Order");
  const unit = (name) => page.locator(".units > li", { has: page.locator("h2", { hasText: name }) });
  await expect(unit("faulty").locator(".broken").first()).toBeVisible();
  await expect(unit("sound").locator(".node").first()).toBeVisible();
  await expect(unit("sound").locator(".broken")).toHaveCount(0);
});

test("every picture says what it could not read", async ({ app, page }) => {
  await app.drop({ "app.yaml": example("pod-403/app.yaml"), "broken.yaml": BROKEN });
  for (const tab of ["Order", "Identity", "Who can", "Why", "Rendered"]) {
    await app.tab(tab);
    await expect(page.locator(".caution"), tab).toContainText(/(could not|cannot) be read.*broken\.yaml:\d/);
  }
});

test("Rendered says why it refuses, and excuses only the input that it was asked to", async ({ app, page }) => {
  await app.tab("Rendered");
  await expect(page.locator("#panel")).toContainText(/cannot act as.*iam\.yaml:17/);
  await page.getByLabel("Render despite findings").check();
  await expect(page.locator(".rendered")).toBeVisible();
  await app.editor.press("Enter");
  await expect(page.getByLabel("Render despite findings")).not.toBeChecked();
  await expect(page.locator(".rendered")).toHaveCount(0);
});

test("Rendered offers each overlay, base and folder, and names what it leaves out", async ({ app, page }) => {
  const namespace = (name) => `{apiVersion: v1, kind: Namespace, metadata: {name: ${name}}}`;
  await app.drop({
    "base/kustomization.yaml": "resources: [a.yaml]\n",
    "base/a.yaml": namespace("base"),
    "prod/kustomization.yaml": "resources: [../base]\n",
    "plain/a.yaml": namespace("plain"),
    "plain/notes.yaml": "colour: blue\n",
    "src/package.json": "{}",
  });
  await app.tab("Rendered");
  await expect(page.getByLabel("What to render").locator("option")).toHaveText(["prod", "plain", "base"]);
  await page.getByLabel("What to render").selectOption("plain");
  await expect(page.locator(".rendered")).toContainText("name: plain");
  await expect(page.locator("#panel")).toContainText(/Left out.*plain\/notes\.yaml/);
});
