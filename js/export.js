// Reading a file from `handcue export`.
import { InputError } from "./checks.js";

const FORMAT_VERSION = 1;
const NEWLINE = 10;

/**
 * @typedef {{ joint_count: number, canonical_joints: number[], axes: number[][], worn: boolean }} Table
 * @typedef {object} About The file's description. See docs/graph.md.
 * @property {number} version
 * @property {Record<string, string[]>} labels
 * @property {number} built_in
 * @property {string[]} both
 * @property {string[]} only
 * @property {number} sensitivity
 * @property {string[]} poses
 * @property {string | null} wake
 * @property {boolean} pointing
 * @property {string} controls
 * @property {number} rate
 * @property {number} absent_ticks
 * @property {number} taught_absent_ticks
 * @property {Record<string, { shape: number[], cleared_by: number }>} state
 * @property {Record<string, number>} clock
 * @property {Record<string, number>} identity
 * @property {string} tracker
 * @property {Record<string, Table>} trackers
 * @property {Record<string, { up: number }>} cameras
 */

/** @param {string | URL | ArrayBuffer | Uint8Array} model */
export async function readExport(model) {
  const isAddress = typeof model === "string" || model instanceof URL;
  const name = isAddress ? `${model}` : "model";
  try {
    const bytes = new Uint8Array(isAddress ? await download(model) : model);
    return { name, bytes, about: description(bytes) };
  } catch (cause) {
    throw new InputError(`${name}: ${/** @type {Error} */ (cause).message}`, { cause });
  }
}

/** @param {string | URL} address */
async function download(address) {
  // Bundlers copy a file only if it is named in just this way.
  if (address === "default") address = new URL("./default.onnx", import.meta.url);
  if (address === "open") address = new URL("./open.onnx", import.meta.url);
  const files = globalThis.process?.getBuiltinModule?.("fs/promises");
  if (files && !/^(https?|data|blob):/.test(`${address}`)) {
    return files.readFile(`${address}`.startsWith("file:") ? new URL(address) : address);
  }
  const response = await fetch(address);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return response.arrayBuffer();
}

/** @param {Uint8Array} bytes @returns {About} */
function description(bytes) {
  const line = new TextDecoder().decode(bytes.subarray(bytes.lastIndexOf(NEWLINE, -2) + 1));
  if (!/^\{"version".*\}\n$/.test(line)) {
    throw new Error("not a file from `handcue export`, or a damaged one");
  }
  const about = JSON.parse(line);
  if (about.version > FORMAT_VERSION) {
    throw new Error(`it has format version ${about.version}; upgrade handcue`);
  }
  return about;
}
