// Running the graph, with a state for each hand, on this thread or in a worker.
/** @import { InferenceSession, Tensor } from "onnxruntime-web" */
/** @import { About } from "./export.js" */

/**
 * @typedef {{ gestures: Float32Array, readings: Float32Array }} Outputs
 * @typedef {object} Graph Its caller waits for each answer before it asks again.
 * @property {(hand: string, restart: number, inputs: Record<string, number[]>) => Promise<Outputs>} tick
 *   Inputs that are not given stay as they were.
 * @property {() => Promise<void>} close
 */

// A page with no bundler cannot resolve a package's name, and finds it in the folder beside ours.
const RUNTIME_BESIDE = "../onnxruntime-web/dist/ort.wasm.bundle.min.mjs";

/** @param {Uint8Array} bytes @param {About} about @returns {Promise<Graph>} */
export async function openGraph(bytes, about) {
  /** @type {typeof import("onnxruntime-web")} */
  const ort = await import("#onnxruntime").catch(
    () => import(/* @vite-ignore */ /* webpackIgnore: true */ RUNTIME_BESIDE),
  );
  ort.env.wasm.numThreads ??= 1; // a tick is too small to share between threads
  const session = await ort.InferenceSession.create(bytes, { logSeverityLevel: 4 });
  const described = /** @type {InferenceSession.TensorValueMetadata[]} */ (session.inputMetadata);
  const shapes = Object.fromEntries(described.map(({ name, shape }) => [name, shape.map(Number)]));
  const states = Object.entries(about.state);
  const wanted = ["gestures", "readings", ...states.map(([name]) => `next_${name}`)];
  /** @type {Record<string, Record<string, Tensor>>} */
  const feeds = { left: {}, right: {} };
  return {
    async tick(hand, restart, inputs) {
      const feed = feeds[hand];
      for (const name in inputs) feed[name] = new ort.Tensor(new Float32Array(inputs[name]), shapes[name]);
      for (const [name, { shape, cleared_by }] of states) {
        if (restart >= cleared_by)
          feed[name] = new ort.Tensor(new Float32Array(shape.reduce((a, b) => a * b)), shape);
      }
      const outputs = await session.run(feed, wanted);
      for (const [name] of states) feed[name] = outputs[`next_${name}`];
      return /** @type {Outputs} */ ({ gestures: outputs.gestures.data, readings: outputs.readings.data });
    },
    close: () => session.release(),
  };
}
