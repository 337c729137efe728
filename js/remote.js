// The page's side of worker.js.
/** @import { About } from "./export.js" */
/** @import { Graph } from "./graph.js" */

/** @param {Uint8Array} bytes @param {About} about @returns {Promise<Graph>} */
export async function openRemoteGraph(bytes, about) {
  const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  /** @param {unknown[]} words @returns {Promise<any>} */
  const ask = (...words) =>
    new Promise((resolve, reject) => {
      worker.onmessage = ({ data }) => (data.error ? reject(new Error(data.error)) : resolve(data));
      worker.onerror = () => reject(new Error("handcue's worker could not start"));
      worker.postMessage(words);
    });
  await ask(bytes, about).catch((error) => {
    worker.terminate();
    throw error;
  });
  return {
    tick: (...words) => ask("tick", ...words),
    frame: (...words) => ask("frame", ...words),
    close: async () => worker.terminate(),
  };
}
