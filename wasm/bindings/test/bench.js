// Times a recheck of 200 objects after an edit, as the page makes one.

import { readFileSync } from "node:fs";

import { inspect } from "iamgate";

const example = ["app", "iam"].map((name) => readFileSync(new URL(`../../../examples/pod-403/${name}.yaml`, import.meta.url), "utf8")).join("---\n");
// Five objects and two faults in each file.
const files = Array.from({ length: 40 }, (_, n) => ({ path: `app-${n}.yaml`, root: ".", content: example.replaceAll("checkout", `service-${n}`) }));

const times = Array.from({ length: 101 }, (_, run) => {
  files[0].content += `# edit ${run}\n`;
  const start = performance.now();
  const { summary } = inspect(files).report;
  if (summary.resources !== 200) throw new Error(`${summary.resources} objects were checked`);
  return performance.now() - start;
});
const [first, ...rest] = times;
rest.sort((a, b) => a - b);
console.log(`200 objects: first check ${first.toFixed(1)} ms; recheck median ${rest[50].toFixed(1)} ms, slowest ${rest[99].toFixed(1)} ms`);
