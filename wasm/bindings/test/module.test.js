import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { env } from "node:process";
import { test } from "node:test";
import { URL } from "node:url";

import { check, describe, initSync, rules } from "../dist/iamgate.js";

initSync({ module: readFileSync(new URL("../dist/iamgate_bg.wasm", import.meta.url)) });

/** The flags and files of an example, in the format that tests/support/examples.rs describes. */
function example(markdown, side) {
  const flags = /^With `(.*)`:$/m.exec(markdown)?.[1].split(" ") ?? [];
  const blocks = [...markdown.matchAll(/^```(diff|yaml|json)(?: file=(\S+))?\n(.*?)^```$/gms)];
  const files = blocks.map(([, language, path = "example.yaml", body]) => {
    const lines = body.split(/(?<=\n)/).filter((line) => line[0] === " " || line[0] === side);
    return { path, root: ".", content: language === "diff" ? lines.map((line) => line.slice(1)).join("") : body };
  });
  return { flags, files };
}

function options(flags) {
  const pairs = flags.flatMap((flag, at) => {
    const name = flag.slice(2).replace(/-(.)/g, (_, letter) => letter.toUpperCase());
    const value = flags[at + 1]?.startsWith("--") === false ? flags[at + 1] : true;
    return flag.startsWith("--") ? [[name, value]] : [];
  });
  return Object.fromEntries(pairs);
}

function native({ flags, files }) {
  const cwd = mkdtempSync(join(tmpdir(), "iamgate-"));
  for (const { path, content } of files) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content);
  }
  const run = spawnSync(env.IAMGATE, ["check", "--format", "json", ...flags], { cwd, encoding: "utf8", env: {} });
  rmSync(cwd, { recursive: true });
  assert.ok(run.stdout, run.error ?? run.stderr);
  return JSON.parse(run.stdout);
}

function agrees(input) {
  const report = check(input.files, options(input.flags));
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

test("bad arguments throw and leave the module usable", () => {
  assert.throws(() => check("a.yaml"), /`files` must be an array/);
  assert.throws(() => check([{ path: "a.yaml" }]), /`files\[0\].content` must be/);
  assert.throws(() => check([], { kccVersion: "latest" }), /not a release number/);
  assert.throws(() => check([], { kcc: "1.126.0" }), /`kcc`/);
  assert.throws(() => describe("IAMPolicyMembr"), /did you mean `IAMPolicyMember`/);
  assert.equal(describe("IAMPolicyMember.spec.role").field.required, true);
});
