import moduleUrl from "iamgate/module.wasm?url";

import type { Calls, Reply, Request } from "./worker";
import CheckerWorker from "./worker?worker&inline";

const TIME_LIMIT_SECONDS = 60;

/** Calls the module in a worker, one call at a time. A worker that traps or hangs is replaced. */
export class Checker {
  private worker: Worker | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  private constructor(private readonly module: WebAssembly.Module) {}

  static async load(): Promise<Checker> {
    const response = await fetch(moduleUrl);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    // Not streamed: that needs a MIME type which some static hosts do not send.
    return new Checker(await WebAssembly.compile(await response.arrayBuffer()));
  }

  call<Name extends keyof Calls>(name: Name, ...args: Parameters<Calls[Name]>): Promise<ReturnType<Calls[Name]>> {
    const result = this.queue.then(() => this.send({ name, args }));
    this.queue = result.catch(() => undefined);
    return result as Promise<ReturnType<Calls[Name]>>;
  }

  private async send(request: Request): Promise<unknown> {
    const worker = (this.worker ??= this.start());
    let timer = 0;
    const reply = await new Promise<Reply>((resolve) => {
      worker.onmessage = ({ data }: MessageEvent<Reply>) => resolve(data);
      worker.onerror = (event) => resolve({ error: event.message || "the worker did not start", trapped: true });
      timer = window.setTimeout(() => resolve({ error: `no answer in ${TIME_LIMIT_SECONDS} s`, trapped: true }), TIME_LIMIT_SECONDS * 1000);
      worker.postMessage(request);
    });
    window.clearTimeout(timer);
    if ("result" in reply) return reply.result;
    if (!reply.trapped) throw new Error(reply.error);
    worker.terminate();
    this.worker = undefined;
    throw new Error(`The checker stopped (${reply.error}). It restarts with your next change.`);
  }

  private start(): Worker {
    const worker = new CheckerWorker();
    worker.postMessage({ module: this.module } satisfies Request);
    return worker;
  }
}
