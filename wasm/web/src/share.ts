// Share links. Their content is in the fragment, which browsers send to no server.

import type { Options } from "iamgate";

import type { Checker } from "./checker/client";
import { copy, dialog } from "./dialogs";
import { h } from "./dom";
import type { OpenFile } from "./workspace";

const PREFIX = "#v1/";
/** Chromium's limit on an address. */
const LONGEST_LINK = 2_000_000;
const MOST_BYTES = 64 << 20;
const SENSITIVE = /kind["']?\s*:\s*["']?(Secret|IAMServiceAccountKey)\b|PRIVATE KEY|private_?key["']?\s*[:=]/i;

export interface Shared {
  files: OpenFile[];
  options: Record<string, unknown>;
}

export async function share(files: readonly OpenFile[], options: Options, checker: Checker): Promise<void> {
  const masked = await Promise.all(files.map(({ path, text }) => checker.call("maskSecrets", { path, content: text })));
  const sensitive = files.filter(({ text }, at) => masked[at] !== undefined || SENSITIVE.test(text));
  const warning = [
    h("p", {}, "Anyone who gets the link can read every file in it. These hold a Secret or a key:"),
    h("ul", {}, sensitive.map(({ path }) => h("li", {}, h("code", {}, path)))),
  ];
  if (sensitive.length > 0 && !(await dialog("This link may give away a secret", warning, "Share anyway"))) return;

  const json = JSON.stringify({ files: files.map(({ path, text }) => ({ path, text })), options });
  const packed = await new Response(new Blob([json]).stream().pipeThrough(new CompressionStream("deflate-raw"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  const fragment = PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  if (fragment.length > LONGEST_LINK) throw new Error("These files are too large for a link. Remove some of them.");
  history.replaceState(null, "", fragment);
  await copy(location.href, "the link");
}

/** What the address holds, if it is a share link. */
export async function shared(): Promise<Shared | undefined> {
  if (!/^#v\d+\//.test(location.hash)) return undefined;
  if (!location.hash.startsWith(PREFIX)) throw new Error("This link was made by a newer iamgate.");
  try {
    const base64 = location.hash.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/");
    let size = 0;
    const bounded = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        size += chunk.length;
        if (size > MOST_BYTES) throw new RangeError("too large");
        controller.enqueue(chunk);
      },
    });
    const packed = new Blob([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))]).stream();
    const { files, options } = (await new Response(packed.pipeThrough(new DecompressionStream("deflate-raw")).pipeThrough(bounded)).json()) as Shared;
    return { files: files.map(({ path, text }) => ({ path: String(path), text: String(text) })), options: { ...options } };
  } catch (cause) {
    throw new Error("This link is damaged or cut short.", { cause });
  }
}
