// In Node the module loads itself.
import { readFileSync } from "node:fs";

import { initSync } from "./dist/iamgate.js";

initSync({ module: readFileSync(new URL("./dist/iamgate_bg.wasm", import.meta.url)) });

export * from "./dist/iamgate.js";
export { default } from "./dist/iamgate.js";
