// Serves the built page from a sub-path, and fails any test during which the page asks another origin for anything.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, extname, join } from "node:path";

import { expect, test as base } from "@playwright/test";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

export async function listen(answer) {
  const server = createServer(answer);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  return { origin: `http://127.0.0.1:${server.address().port}`, close };
}

export const test = base.extend({
  site: async ({ context }, use) => {
    const { origin, close } = await listen((request, response) => {
      const path = /^\/tools\/iamgate\/(.*)$/.exec(request.url)?.[1].replace(/^$/, "index.html");
      const file = new URL(`../dist/${path}`, import.meta.url);
      if (!existsSync(file)) return response.writeHead(404).end();
      response.writeHead(200, { "content-type": TYPES[extname(path)] ?? "application/octet-stream" }).end(readFileSync(file));
    });
    const troubles = [];
    context.on("weberror", (error) => troubles.push(error.error().message));
    context.on("request", (request) => {
      const own = request.url().replace(/^blob:/, "").startsWith(origin) && request.method() === "GET";
      if (!own) troubles.push(`${request.method()} ${request.url()}`);
    });
    await use(`${origin}/tools/iamgate/`);
    close();
    expect(troubles).toEqual([]);
  },
  app: async ({ page, site }, use, info) => {
    await page.goto(site);
    await expect(page.locator("#status")).toContainText("1 error, 1 warning");
    await use(driver(page, info));
  },
});

export function driver(page, info) {
  const editor = page.locator(".cm-content");
  const settled = () => expect(page.locator("#panel")).toHaveAttribute("aria-busy", "false");
  const click = (name) => page.getByRole("button", { name, exact: true }).click();
  return {
    editor,
    click,
    settled,
    files: page.locator("#tree button > span:first-child"),
    line: page.locator(".cm-activeLine"),
    status: page.locator("#status"),
    selection: () => page.evaluate(() => getSelection().toString()),
    async tab(name) {
      await page.getByRole("tab", { name }).click();
      await settled();
    },
    async example(name) {
      await page.getByLabel("Open an example").selectOption(name);
      await settled();
    },
    async paste(text) {
      await click("Clear");
      await page.evaluate((text) => navigator.clipboard.writeText(text), text);
      await editor.press("ControlOrMeta+v");
      await settled();
    },
    /** Makes a file, and puts `text` in it. */
    async create(path, text) {
      await click("New");
      await page.getByLabel("Path").fill(path);
      await page.keyboard.press("Enter");
      await expect(page.locator("#file-name")).toHaveText(path);
      await page.keyboard.insertText(text);
      await settled();
    },
    add: (files) => page.locator("#files-input").setInputFiles(Object.entries(files).map(([name, text]) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) }))),
    /** Writes a folder, and drags it onto the page. */
    async drop(files, name = "repository") {
      const folder = info.outputPath(name);
      await page.locator("#notice").evaluate((notice) => notice.replaceChildren());
      write(folder, files);
      const session = await page.context().newCDPSession(page);
      for (const type of ["dragEnter", "dragOver", "drop"]) {
        await session.send("Input.dispatchDragEvent", { type, x: 400, y: 300, data: { items: [], files: [folder], dragOperationsMask: 1 } });
      }
      await expect(page.locator("#notice")).toContainText("Opened");
      await settled();
    },
    async download(name) {
      const [download] = await Promise.all([page.waitForEvent("download"), click(name)]);
      return readFileSync(await download.path(), "utf8");
    },
  };
}

export function write(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

export const example = (path) => readFileSync(new URL(`../../../examples/${path}`, import.meta.url), "utf8");

/** Fifty accounts, of which the thirtieth has the wrong binding. */
export function fleet() {
  const one = `${example("pod-403/app.yaml")}---\n${example("pod-403/iam.yaml")}`.replace("Creater", "Creator");
  const copies = Array.from({ length: 50 }, (_, n) => (n === 29 ? one : one.replace("store/", "shop/")).replaceAll("checkout", `service-${n + 1}`));
  return copies.join("---\n");
}
