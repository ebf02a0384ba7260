import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

const top = new URL("..", import.meta.url);

test("the module is at most 2.4 MB gzipped", (context) => {
  const size = gzipSync(readFileSync(new URL("dist/iamgate_bg.wasm", top))).length;
  context.diagnostic(`${size} bytes`);
  assert.ok(size <= 2_400_000, `${size} bytes`);
});

test("the packed package runs its README's example from an empty folder", (context) => {
  const cwd = mkdtempSync(join(tmpdir(), "iamgate-"));
  context.after(() => rmSync(cwd, { recursive: true }));
  const [packed] = JSON.parse(execFileSync("npm", ["pack", "--json", "--pack-destination", cwd], { cwd: top }));
  const paths = packed.files.map(({ path }) => path);
  assert.deepEqual(["README.md", "dist/LICENSE", "dist/iamgate.d.ts"].filter((path) => !paths.includes(path)), []);

  execFileSync("npm", ["install", "--offline", "--no-audit", "--prefix", cwd, `./${packed.filename}`], { cwd });
  writeFileSync(join(cwd, "main.mjs"), /```js\n(.*?)```/s.exec(readFileSync(new URL("README.md", top), "utf8"))[1]);
  copyFileSync(new URL("../../examples/checkout/identity.yaml", top), join(cwd, "iam.yaml"));
  const printed = execFileSync(process.execPath, ["main.mjs"], { cwd, encoding: "utf8" });
  assert.match(printed, /^iam\.yaml:33: shop\/checkout cannot act as checkout@/m);
});
