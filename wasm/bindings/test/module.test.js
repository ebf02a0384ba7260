import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { can, check, describe, fix, graph, inspect, kinds, names, needed, order, releases, render, rules, sarif, whoCan, why } from "iamgate";

import { cli, compare, options } from "./support.js";

/** The flags and files of an example, in the format that tests/support/examples.rs describes. */
function example(markdown, side) {
  const flags = /^With `(.*)`:$/m.exec(markdown)?.[1].split(" ") ?? [];
  const blocks = [...markdown.matchAll(/^```(diff|yaml|json|hcl)(?: file=(\S+))?\n(.*?)^```$/gms)];
  const files = blocks.map(([, language, path = "example.yaml", body]) => {
    const lines = body.split(/(?<=\n)/).filter((line) => line[0] === " " || line[0] === side);
    return { path, root: ".", content: language === "diff" ? lines.map((line) => line.slice(1)).join("") : body };
  });
  return { flags, files };
}

function native({ flags, files }, command = ["check", "--format", "json"]) {
  const cwd = mkdtempSync(join(tmpdir(), "iamgate-"));
  for (const { path, content } of files) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content);
  }
  const printed = cli(cwd, [...command, ...flags]);
  rmSync(cwd, { recursive: true });
  return command.includes("--format") ? JSON.parse(printed) : printed;
}

function agrees(input) {
  const at = input.flags.indexOf("--base");
  const [old, folder] = at < 0 ? [] : input.flags.slice(at + 1);
  const under = (name) => input.files.filter(({ path }) => path.startsWith(`${name}/`)).map((file) => ({ ...file, root: name }));
  const report = old ? compare(under(old), under(folder), options(input.flags.slice(0, at))) : check(input.files, options(input.flags));
  assert.deepEqual(report, native(input));
  return report;
}

for (const rule of rules()) {
  test(`${rule.name} gives the native findings`, () => {
    assert.ok(agrees(example(rule.doc, "-")).findings.some((finding) => finding.rule === rule.name));
    agrees(example(rule.doc, "+"));
  });
}

const cases = new URL("../../../tests/cases/", import.meta.url);
for (const name of readdirSync(cases)) {
  test(`the cases in ${name} give the native findings`, () => {
    for (const section of readFileSync(new URL(name, cases), "utf8").split(/^## /m).slice(1)) {
      agrees(example(section));
    }
  });
}

const read = (name, paths) => paths.map((path) => ({ path, root: ".", content: readFileSync(new URL(`../../../examples/${name}/${path}`, import.meta.url), "utf8") }));

test("the other functions give what the CLI prints", () => {
  const input = { files: read("pod-403", ["app.yaml", "iam.yaml"]), flags: ["--orderer", "argocd"] };
  const sound = { ...input, files: input.files.map((file) => ({ ...file, content: file.content.replace("store/", "shop/") })) };
  const args = [input.files, options(input.flags)];
  assert.equal(render(sound.files, args[1]).yaml, native(sound, ["render"]));
  assert.deepEqual(graph(...args).links, native(input, ["graph", "--format", "json"]).links);
  assert.deepEqual(order(...args), native(input, ["graph", "--order", "--format", "json"]).units);
  assert.deepEqual(JSON.parse(sarif(...args)), native(input, ["check", "--format", "sarif"]));
  assert.equal(fix(input.files, { unsafe: true }).changes[0].diff, native(input, ["check", "--diff", "--unsafe-fixes"]));
  assert.ok(kinds({ kccVersion: releases()[0] }).length < kinds().length);
});

test("a fix comes back as it was given", () => {
  const [app, iam] = read("pod-403", ["app.yaml", "iam.yaml"]);
  const mended = iam.content.replace("store/", "shop/").replace("Creater", "Creator");
  const wide = (text) => new Uint8Array(Buffer.from(`\ufeff${text}`, "utf16le"));
  assert.deepEqual(fix([app, iam]).changes, []);
  assert.equal(fix([app, iam], { unsafe: true }).changes[0].content, mended);
  assert.deepEqual(fix([app, { ...iam, content: wide(iam.content) }], { unsafe: true }).changes[0].content, wide(mended));
});

test("render gives all or nothing, and previews an overlay", () => {
  assert.equal(render(read("waves", ["identity.yaml"])).yaml, null);
  const files = read("overlays", ["base/kustomization.yaml", "base/identity.yaml", "staging/kustomization.yaml"]);
  const { objects, evaluated } = render(files, { path: "staging" });
  assert.deepEqual([objects[0].metadata.name, evaluated], ["staging-mailer", true]);
  assert.throws(() => render(files), /by its own folder/);
  assert.throws(() => render(files, { path: "stagin" }), /nothing to render/);
  files[0].content += "  - https://git.example.com/base\n";
  assert.throws(() => render(files, { path: "staging" }), /only the real kustomize/);
});

test("bytes are decoded", () => {
  const text = "\ufeff{apiVersion: v1, kind: ServiceAccount, metadata: {name: Bad}}";
  const report = check([{ path: "a.yaml", content: Buffer.from(text, "utf16le") }]);
  assert.deepEqual(report.findings.map((finding) => finding.rule), ["invalid-metadata"]);
});

test("deep nesting and alias bombs are findings, not traps", () => {
  const levels = Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`);
  for (const content of ["- ".repeat(100_000), '{"a":'.repeat(100_000), ["a0: &a0 x", ...levels].join("\n")]) {
    assert.equal(check([{ path: "a.yaml", content }]).findings[0].rule, "invalid-syntax");
  }
});

test("overlays that multiply, and Terraform that nests without end, are refused", () => {
  const level = (_, n) => ({ path: `${n}/kustomization.yaml`, root: ".", content: n < 40 ? `resources: [../${n + 1}, ../${n + 1}]` : "resources: [a.yaml]" });
  const object = { path: "40/a.yaml", root: ".", content: "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}" };
  assert.match(check([object, ...Array.from({ length: 41 }, level)]).findings[0].message, /grows past 100000 objects/);
  const nested = { path: "main.tf", content: `locals {\n a = ${"(".repeat(50_000)}\n}` };
  assert.match(check([nested]).summary.unchecked[0].reason, /64 nested levels/);
});

test("bad arguments throw and leave the module usable", () => {
  assert.throws(() => check("a.yaml"), /`files` must be an array/);
  assert.throws(() => check([{ path: "a.yaml" }]), /`files\[0\].content` must be/);
  assert.throws(() => check([], { kccVersion: "latest" }), /not a release number/);
  assert.throws(() => check([], { kcc: "1.126.0" }), /`kcc`/);
  assert.throws(() => check([null]), /`files\[0\].path` must be/);
  assert.throws(() => check([{ path: "a", content: "", root: 1 }]), /`files\[0\].root` must be/);
  assert.throws(() => fix([], { unsafe: "yes" }), /`unsafe`/);
  assert.throws(() => graph([], []), /plain object/);
  assert.throws(() => describe("IAMPolicyMembr"), /did you mean `IAMPolicyMember`/);
  assert.equal(describe("IAMPolicyMember.spec.role").field.required, true);
});

test("whoCan and can answer as the CLI does", () => {
  const folder = new URL("../../../examples/who-can/", import.meta.url);
  const files = readdirSync(folder).map((path) => ({ path, root: ".", content: readFileSync(new URL(path, folder), "utf8") }));
  const question = { permission: "secretmanager.versions.access", on: "projects/acme-prod/secrets/db-password" };
  const args = [question.permission, "--on", question.on, "--format", "json"];
  const answer = whoCan(files, question);
  assert.equal(answer.principals.length, 2);
  assert.deepEqual(answer, native({ flags: [], files }, ["who-can", ...args]));
  assert.deepEqual(can(files, { ...question, who: "dev/reports" }), native({ flags: [], files }, ["can", "dev/reports", ...args]));
  assert.throws(() => whoCan(files, { ...question, permission: "secretmanager.versions.acess" }), /did you mean/);
});

test("why and the summary are the CLI's, for every workload that is named", () => {
  const input = { flags: [], files: read("pod-gates", ["main.tf", "thumbnails.yaml"]) };
  const { workloads, resources } = names(input.files);
  assert.deepEqual([workloads, resources.includes("gs://acme-photos")], [["media/Pod/thumbnails"], true]);
  assert.deepEqual(why(input.files, workloads[0]), native(input, ["why", workloads[0], "--format", "json"]));
  assert.equal(inspect(input.files).headline, native(input, ["check", "--notes"]).trimEnd().split("\n").at(-1));
});

test("settings apply from above the root, and other files are read on demand", () => {
  const file = (path, content) => ({ path, content, root: "." });
  const release = (path) => check([file(path, "kccVersion: 1.105.0"), ...read("old-release", ["bucket.yaml"])]).summary.kccVersion;
  assert.deepEqual([release(".iamgate.yaml"), release("team/.iamgate.yaml")], ["1.105.0", releases().at(-1)]);
  const listing = file("kustomization.yaml", "configMapGenerator: [{name: a, envs: [a.env]}]");
  assert.deepEqual(needed([listing], ["a.env", "README.md"]), ["a.env"]);
  assert.deepEqual(needed([listing, file("a.env", "A=1")], ["README.md"]), []);
});
