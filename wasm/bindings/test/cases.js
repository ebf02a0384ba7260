// Compares the module with the binary at $IAMGATE on the reference cases: `node cases.js FOLDER...`

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";

import { check, isWanted } from "iamgate";

import { cli, compare, options } from "./support.js";

function files(folder, root) {
  const paths = readdirSync(join(folder, root), { recursive: true }).map((path) => join(root, path));
  const wanted = paths.filter((path) => isWanted(basename(path)) && statSync(join(folder, path)).isFile());
  return wanted.map((path) => ({ path, root, content: readFileSync(join(folder, path)) }));
}

const folders = process.argv.slice(2);
assert.ok(folders.length > 0, "name the cases");
for (const folder of folders) {
  const { args } = JSON.parse(readFileSync(join(folder, "case.json"), "utf8"));
  for (const side of ["bad", "good"]) {
    const hasBase = existsSync(join(folder, "base"));
    const native = JSON.parse(cli(folder, ["check", "--format", "json", ...args, ...(hasBase ? ["--base", "base"] : []), side]));
    const found = hasBase ? compare(files(folder, "base"), files(folder, side), options(args)) : check(files(folder, side), options(args));
    assert.deepEqual(found, native, `${basename(folder)}/${side}`);
  }
}
console.log(`${folders.length} cases give the same findings through the module`);
