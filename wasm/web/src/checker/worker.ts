// Runs the module off the page's thread.

import * as iamgate from "iamgate";

const calls = {
  ...iamgate,
  areWanted: (names: readonly string[]) => names.map((name) => iamgate.isWanted(name)),
};

export type Calls = typeof calls;
export type Request = { module: WebAssembly.Module } | { name: keyof Calls; args: unknown[] };
export type Reply = { result: unknown } | { error: string; trapped: boolean };

let ready: Promise<unknown> | undefined;

async function answer(name: keyof Calls, args: unknown[]): Promise<Reply> {
  try {
    await ready;
    return { result: (calls[name] as (...args: unknown[]) => unknown)(...args) };
  } catch (error) {
    // The module refuses input with a plain Error. Anything else may have left its memory damaged.
    const refused = error instanceof Error && error.name === "Error";
    return { error: error instanceof Error ? error.message : String(error), trapped: !refused };
  }
}

self.addEventListener("message", ({ data }: MessageEvent<Request>) => {
  if ("module" in data) ready = iamgate.default({ module_or_path: data.module });
  else void answer(data.name, data.args).then((reply) => self.postMessage(reply));
});
