// Share links. Their content is in the fragment, which browsers send to no server.

import type { Opening } from "./workspace";

/** How the JSON of each version is packed. gzip has a checksum, so damage cannot pass for other text. */
const PACKINGS: Record<string, CompressionFormat> = { 1: "deflate-raw", 2: "gzip" };
/** Chromium's limit on an address. */
const LONGEST_LINK = 2_000_000;
const MOST_BYTES = 64 << 20;

export interface Shared extends Opening {
  options: Record<string, unknown>;
}

export async function encode({ files, folder, options }: Shared): Promise<string> {
  const json = JSON.stringify({ files: files.map(({ path, text, onDemand }) => ({ path, text, onDemand })), folder, options });
  const packed = await new Response(new Blob([json]).stream().pipeThrough(new CompressionStream("gzip"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join(""));
  const fragment = `#v2/${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
  if (fragment.length > LONGEST_LINK) throw new Error("These files are too large for a link. Remove some of them.");
  return fragment;
}

export async function decode(fragment: string): Promise<Shared> {
  const [, version = "1", content = ""] = /^#v(\d+)\/(.*)$/.exec(fragment) ?? [];
  const packing = PACKINGS[version];
  if (!packing) throw new Error("This link is damaged, or was made by a newer iamgate.");
  try {
    let size = 0;
    const bounded = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller) {
        size += chunk.length;
        if (size > MOST_BYTES) throw new RangeError("too large");
        controller.enqueue(chunk);
      },
    });
    const packed = new Blob([Uint8Array.from(atob(content.replaceAll("-", "+").replaceAll("_", "/")), (letter) => letter.charCodeAt(0))]);
    const { files, folder, options } = (await new Response(packed.stream().pipeThrough(new DecompressionStream(packing)).pipeThrough(bounded)).json()) as Shared;
    if (!files.every(({ path, text }) => typeof path === "string" && typeof text === "string")) throw new TypeError("a file lacks its path or its text");
    return {
      files: files.map(({ path, text, onDemand }) => ({ path, text, onDemand: onDemand === true })),
      folder: folder && { remotes: folder.remotes?.map(String) },
      options: { ...options },
    };
  } catch (cause) {
    throw new Error("This link is damaged or cut short.", { cause });
  }
}
