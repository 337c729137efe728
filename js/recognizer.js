// The public class. index.d.ts documents it.
import {
  HANDS,
  InputError,
  checkTime,
  checkedArray,
  checkedHand,
  checkedLabels,
  checkedTracker,
} from "./checks.js";
import { readExport } from "./export.js";
import { openGraph } from "./graph.js";
import { Identities } from "./identity.js";
import { openRemoteGraph } from "./remote.js";
import { HandStream } from "./stream.js";
/** @import { Tracker } from "./checks.js" */
/** @import { About } from "./export.js" */
/** @import { Graph } from "./graph.js" */
/** @import { GestureEvent, Hand, Recognizer as Public } from "./index.js" */

/** @implements {Public} */
export class Recognizer {
  #graph;
  #about;
  #tracker;
  #sensitivity;
  #identities;
  /** @type {Map<Hand, HandStream>} */
  #hands = new Map();
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #closed = false;

  /** @type {typeof Public.load} */
  static async load(model, options = {}) {
    const { name, bytes, about } = await readExport(model ?? "default");
    const tracker = checkedTracker(options.tracker ?? about.tracker, about);
    const labels = checkedLabels(options.only ?? about.only, about);
    const sensitivity = options.sensitivity ?? about.sensitivity;
    if (!(sensitivity >= 0 && sensitivity <= 1)) {
      throw new InputError(`sensitivity must be between 0 and 1, not ${sensitivity}`);
    }
    if (options.worker && !globalThis.Worker) throw new InputError("worker needs a browser's Web Workers");
    const graph = await (options.worker ? openRemoteGraph : openGraph)(bytes, about).catch((cause) => {
      throw new Error(`${name}: ONNX Runtime could not start it: ${cause.message}`, { cause });
    });
    return new Recognizer(graph, about, tracker, labels, sensitivity);
  }

  /** @param {Graph} graph @param {About} about @param {Tracker} tracker @param {string[]} labels @param {number} sensitivity */
  constructor(graph, about, tracker, labels, sensitivity) {
    if (!graph?.tick) throw new InputError("make a recognizer with `await Recognizer.load()`");
    this.#graph = graph;
    this.#about = about;
    this.#tracker = tracker;
    this.#sensitivity = sensitivity;
    this.#identities = new Identities(about);
    this.labels = Object.freeze(labels);
  }

  /** @type {Public["update"]} */
  async update(joints, time, hand = "right", facing = null) {
    const side = checkedHand(hand);
    const frame = this.#frame(joints, facing);
    this.#checkTime(time, [side]);
    return this.#feed(side, time, frame);
  }

  /** @type {Public["updateMediaPipe"]} */
  async updateMediaPipe(result, time) {
    if (!this.#tracker.picture)
      throw new InputError("updateMediaPipe needs a camera: load with tracker: { width, height }");
    if (!result?.landmarks || result.handedness?.length !== result.landmarks.length) {
      throw new InputError("a MediaPipe result must have `landmarks` and `handedness` for each hand");
    }
    const mirrored = this.#tracker.axes[0][0] > 0;
    const hands = result.landmarks.slice(0, HANDS.length).map((points, index) => {
      // The label is true of a picture that is not mirrored.
      const [{ categoryName, score }] = result.handedness[index];
      const rightness = (2 * score - 1) * ((categoryName === "Right") === mirrored ? -1 : 1);
      return { joints: this.#points(points), rightness };
    });
    this.#checkTime(time, HANDS);
    return this.#feedBoth(time, this.#identities.assign(hands, time), null);
  }

  /** @type {Public["updateWebXR"]} */
  async updateWebXR(frame, space, time) {
    if (!frame?.getViewerPose)
      throw new InputError("updateWebXR takes an XRFrame, a reference space and a time");
    this.#checkTime(time, HANDS);
    const head = frame.getViewerPose(space)?.transform.matrix;
    const hands = HANDS.map((side) => {
      const hand = [...frame.session.inputSources].find(
        (source) => source.hand && source.handedness === side,
      )?.hand;
      const points =
        hand && [...hand.values()].map((joint) => frame.getJointPose?.(joint, space)?.transform.position);
      return points?.every(Boolean) ? points : null;
    });
    // The head looks along its own -z, the third column of its matrix.
    return this.#feedBoth(time, hands, head && [-head[8], -head[9], -head[10]]);
  }

  /** @type {Public["confidences"]} */
  confidences(hand = "right") {
    return this.#hands.get(checkedHand(hand))?.confidences() ?? {};
  }

  async flush() {
    const streams = HANDS.flatMap((hand) => this.#hands.get(hand) ?? []);
    [this.#hands, this.#identities] = [new Map(), new Identities(this.#about)];
    return this.#inTurn(() => streams.flatMap((stream) => stream.close(stream.clock.time)));
  }

  async close() {
    if (this.#closed) return;
    const closing = this.#inTurn(() => this.#graph.close());
    this.#closed = true;
    return closing;
  }

  /** @param {number} time @param {Hand[]} hands */
  #checkTime(time, hands) {
    const last = Math.max(...hands.map((hand) => this.#hands.get(hand)?.clock.time ?? -Infinity));
    checkTime(time, last, this.#about.clock.largest);
  }

  /** @param {unknown} joints @returns {number[][]} */
  #points(joints) {
    const { joint_count, picture } = this.#tracker;
    return checkedArray(joints, "joints", [joint_count, 3], [joint_count, picture ? 2 : 3]);
  }

  /** The canonical joints and then the facing, flat. @param {unknown} joints @param {unknown} facing */
  #frame(joints, facing) {
    const points = joints === null || joints === undefined ? [] : this.#points(joints);
    /** @type {number[]} */
    const ahead = checkedArray(facing ?? [0, 0, 0], "facing", [3]);
    const frame = [];
    for (const joint of this.#tracker.canonical_joints) {
      const [x, y, z = 0] = points[joint] ?? [0, 0];
      frame.push(x, y, z);
    }
    return frame.concat(
      ahead.every((value) => Math.abs(value) < this.#about.clock.largest) ? ahead : [0, 0, 0],
    );
  }

  /** @param {number} time @param {unknown[]} hands @param {unknown} facing */
  async #feedBoth(time, hands, facing) {
    const frames = hands.map((joints) => this.#frame(joints, facing));
    return (await Promise.all(HANDS.map((hand, index) => this.#feed(hand, time, frames[index])))).flat();
  }

  /** @param {Hand} hand @param {number} time @param {number[]} frame @returns {Promise<GestureEvent[]>} */
  #feed(hand, time, frame) {
    const own =
      this.#hands.get(hand) ??
      new HandStream(this.#graph, this.#about, this.#tracker, hand, this.labels, this.#sensitivity);
    this.#hands.set(hand, own);
    const other = this.#hands.get(hand === "left" ? "right" : "left");
    const [seen, overheard] = [own.clock.see(time, frame), other?.clock.overhear(time) ?? []];
    return this.#inTurn(async () => [
      ...(await own.advance(seen, time)),
      ...((await other?.advance(overheard, time)) ?? []),
    ]);
  }

  /** @template T @param {() => T | Promise<T>} job */
  #inTurn(job) {
    if (this.#closed) throw new InputError("this recognizer has been closed");
    const result = this.#queue.then(job);
    this.#queue = result.catch(() => {});
    return result;
  }
}
