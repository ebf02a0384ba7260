// The page says what the CLI at $IAMGATE says. $SCENARIOS may name a folder of reference scenarios to compare on too.

import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

import { expect } from "@playwright/test";

import { example, test, write } from "./fixture.js";

const ACCOUNT = "{apiVersion: iam.cnrm.cloud.google.com/v1beta1, kind: IAMServiceAccount, metadata: {name: checkout, namespace: shop}}";
const CONTROLS = { "--cluster": "cluster", "--kcc-version": "kccVersion", "--orderer": "orderer", "--profile": "profile" };

const git = (cwd, ...args) => execFileSync("git", args, { cwd, encoding: "utf8", stdio: "pipe" }).trim();

/** Opens `folder` in the page, and compares on it. Like the page, the CLI has no Helm or kustomize. */
async function compare({ app, page }, info, folder, flags = []) {
  const programs = info.outputPath("programs");
  if (mkdirSync(programs, { recursive: true })) symlinkSync(join(git(".", "--exec-path"), "git"), join(programs, "git"));
  const run = (...args) => spawnSync(process.env.IAMGATE, ["check", ...flags, ...args], { cwd: folder, encoding: "utf8", env: { PATH: programs } });
  await page.locator("#notice").evaluate((notice) => notice.replaceChildren());
  await page.locator("#folder-input").setInputFiles(folder);
  await expect(page.locator("#notice")).toContainText("Opened");
  await app.settled();
  for (const [flag, name] of Object.entries(CONTROLS)) {
    const value = flags.includes(flag) ? flags[flags.indexOf(flag) + 1] : "";
    if ((await page.locator(`[name=${name}]`).inputValue()) !== value) await page.locator(`[name=${name}]`).selectOption(value);
  }
  await page.getByLabel("This is all there is").setChecked(flags.includes("--complete"));
  await app.settled();

  const native = run("--format", "json");
  if (native.status === 2) return expect(page.locator("#panel"), native.stderr).toContainText(/Nothing to check|\.iamgate\.yaml/);
  expect(JSON.parse(await app.download("Download JSON")), folder).toEqual(JSON.parse(native.stdout));
  if (await page.locator(".clean").count()) expect(run("--format", "concise").stdout).toMatch(/^No faults/m);
}

test("the examples", async ({ app, page }, info) => {
  const examples = fileURLToPath(new URL("../../../examples", import.meta.url));
  for (const name of readdirSync(examples)) {
    cpSync(join(examples, name), info.outputPath(name), { recursive: true });
    git(info.outputPath(name), "init");
    await compare({ app, page }, info, info.outputPath(name));
  }
});

test("a repository with nested settings, ignored files, another's Application and a file that Terraform reads", async ({ app, page }, info) => {
  const folder = info.outputPath("repository");
  write(folder, {
    "team/.iamgate.yaml": "rules: {workload-identity-mismatch: off}\n",
    "app.yaml": example("pod-403/app.yaml"),
    "tracked/iam.yaml": example("pod-403/iam.yaml"),
    "scratch/key.yaml": example("checkout/key.yaml"),
    ".gitignore": "tracked/\nscratch/\n",
    "other.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}, spec: {source: {repoURL: 'https://git.example.com/other', path: tracked}, destination: {name: far}}}",
    "infra/main.tf": 'resource "google_project_iam_member" "a" {\n  project = "acme-prod"\n  role = trimspace(file("role.txt"))\n  member = "group:a@acme.example"\n}\n',
    "infra/role.txt": "roles/storage.objectVeiwer\n",
  });
  git(folder, "init");
  git(folder, "remote", "add", "origin", "https://git.example.com/platform.git");
  git(folder, "add", "--force", "tracked");
  await compare({ app, page }, info, folder);
  await expect(page.locator(".finding .link")).toContainText(["workload-identity-mismatch", "unknown-role", "unknown-role"]);
});

test("settings in a subfolder do not govern the rest", async ({ app }) => {
  await app.drop({ "team/.iamgate.yaml": "kccVersion: 1.105.0\n", "bucket.yaml": example("old-release/bucket.yaml") });
  await expect(app.status).toHaveText(/^No faults/);
});

for (const [path, text, better] of [["file-2.yaml", 'resource "random_id" "a" {\n  byte_length = 4\n}\n', "file-2.tf"], ["account.txt", ACCOUNT, "account.yaml"]]) {
  test(`there is no tick while ${path} is not read as what it holds`, async ({ app, page }) => {
    await app.paste("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}");
    await expect(page.locator(".clean")).toHaveCount(1);
    await app.create(path, text);
    await expect(app.status).not.toContainText("No faults");
    await expect(page.locator(".clean")).toHaveCount(0);
    await app.click(`Rename to ${better}`);
    await expect(app.status).toContainText("in 2 resources");
  });
}

test("the SARIF download has the notes that are shown", async ({ app, page }) => {
  await app.drop({ ".iamgate.yaml": "rules: {unknown-role: note}\n", "app.yaml": example("pod-403/app.yaml"), "iam.yaml": example("pod-403/iam.yaml") });
  const { results } = JSON.parse(await app.download("Download SARIF")).runs[0];
  expect(results.map(({ level }) => level)).toEqual(["error", "note"]);
  await expect(page.locator(".finding")).toHaveCount(2);
});

test("a fix's preview has inserted lines where they will be", async ({ app, page }) => {
  await app.paste(`${ACCOUNT.replace("shop", "iam")}\n---\n${example("checkout/key.yaml")}`);
  await page.locator(".finding", { hasText: "missing-referent" }).getByText("Preview the fix").click();
  const rows = (await page.locator("details[open] .diff > :not(del)").allTextContents()).map((row) => row.slice(2));
  await app.click("Apply the fix");
  expect(rows.length).toBeGreaterThan(1);
  expect(await app.download("Download")).toContain(rows.join("\n"));
});

const scenarios = process.env.SCENARIOS;
const filesIn = (folder) => readdirSync(folder, { recursive: true });
const needsHelm = (name) => filesIn(join(scenarios, name)).some((path) => basename(path) === "Chart.yaml");

for (const name of scenarios ? readdirSync(scenarios).filter((name) => !needsHelm(name)) : []) {
  test(`the scenario ${name}`, async ({ app, page }, info) => {
    const { steps, origin, untracked = [] } = JSON.parse(readFileSync(join(scenarios, name, "scenario.json"), "utf8"));
    const folder = info.outputPath("repo");
    write(folder, Object.fromEntries(filesIn(join(scenarios, name, "repo")).flatMap((path) => {
      const file = join(scenarios, name, "repo", path);
      return existsSync(`${file}/.`) ? [] : [[path, readFileSync(file)]];
    })));
    for (const path of filesIn(folder).filter((path) => basename(path) === "gitignore")) renameSync(join(folder, path), join(folder, dirname(path), ".gitignore"));
    git(folder, "init");
    if (origin) git(folder, "remote", "add", "origin", origin);
    git(folder, "add", "--force", "--", ".", ...untracked.map((path) => `:!${path}`));
    for (const [at, { run, edit = [] }] of steps.entries()) {
      for (const [file, old, text] of edit) write(folder, { [file]: readFileSync(join(folder, file), "utf8").replaceAll(old, () => text) });
      const flags = run.flatMap((word, at) => (word === "--complete" ? [word] : word in CONTROLS ? [word, run[at + 1]] : []));
      if (at === 0 || edit.length + flags.length > 0) await compare({ app, page }, info, folder, flags);
    }
  });
}
