// The public class. index.d.ts documents it.
import {
  HANDS,
  InputError,
  checkTime,
  checkedArray,
  checkedHand,
  checkedSelection,
  checkedTracker,
  otherHand,
} from "./checks.js";
import { Controller } from "./controls.js";
import { readExport } from "./export.js";
import { EventFilter } from "./filter.js";
import { openGraph } from "./graph.js";
import { Identities } from "./identity.js";
import { openRemoteGraph } from "./remote.js";
import { HandStream } from "./stream.js";
/** @import { Selection, Tracker } from "./checks.js" */
/** @import { About } from "./export.js" */
/** @import { Graph } from "./graph.js" */
/** @import { GestureEvent, Hand, Recognizer as Public } from "./index.js" */

/** @implements {Public} */
export class Recognizer {
  #graph;
  #about;
  #tracker;
  #chosen;
  #stream;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #closed = false;

  /** @type {typeof Public.load} */
  static async load(model, options = {}) {
    const { name, bytes, about } = await readExport(model ?? "default");
    const tracker = checkedTracker(options.tracker ?? about.tracker, about);
    const chosen = checkedSelection(options, about);
    if (options.worker && !globalThis.Worker) throw new InputError("worker needs a browser's Web Workers");
    const graph = await (options.worker ? openRemoteGraph : openGraph)(bytes, about).catch((cause) => {
      throw new Error(`${name}: ONNX Runtime could not start it: ${cause.message}`, { cause });
    });
    return new Recognizer(graph, about, tracker, chosen);
  }

  /** @param {Graph} graph @param {About} about @param {Tracker} tracker @param {Selection} chosen */
  constructor(graph, about, tracker, chosen) {
    if (!graph?.tick) throw new InputError("make a recognizer with `await Recognizer.load()`");
    this.#graph = graph;
    this.#about = about;
    this.#tracker = tracker;
    this.#chosen = chosen;
    this.#stream = this.#newStream();
    this.labels = chosen.labels;
  }

  get awake() {
    return this.#stream.filter?.awake ?? true;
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
    const hands = result.landmarks.map((points, index) => {
      // The label is true of a picture that is not mirrored.
      const [{ categoryName, score }] = result.handedness[index];
      const rightness = (2 * score - 1) * ((categoryName === "Right") === mirrored ? -1 : 1);
      return { joints: this.#points(points), rightness };
    });
    this.#checkTime(time, HANDS);
    return this.#feedBoth(time, this.#stream.identities.assign(hands, time), null);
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
    return this.#stream.hands.get(checkedHand(hand))?.confidences(this.labels) ?? {};
  }

  /** @param {Hand | "both"} hand @returns {Promise<any>} */
  async controls(hand = "right") {
    const [{ controller }, side] = [this.#stream, hand === "both" ? hand : checkedHand(hand)];
    return this.#inTurn(async () => {
      await controller.read();
      return side === "both" ? controller.pair : (controller.hands.get(side) ?? null);
    });
  }

  async flush() {
    const { hands, controller, filter } = this.#stream;
    const streams = HANDS.flatMap((hand) => hands.get(hand) ?? []);
    this.#stream = this.#newStream();
    return this.#inTurn(async () => {
      const events = [];
      for (const stream of streams) events.push(...(await stream.close(stream.clock.time)));
      if (this.#chosen.presses) events.push(...controller.close());
      return filter?.step(-Infinity, events, new Map()) ?? events;
    });
  }

  async close() {
    if (this.#closed) return;
    const closing = this.#inTurn(() => this.#graph.close());
    this.#closed = true;
    await closing;
  }

  /** @param {number} time @param {Hand[]} hands */
  #checkTime(time, hands) {
    const last = Math.max(...hands.map((hand) => this.#stream.hands.get(hand)?.clock.time ?? -Infinity));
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
    const [{ hands, controller, filter }, { spotted, sensitivity, presses }] = [this.#stream, this.#chosen];
    const own =
      hands.get(hand) ?? new HandStream(this.#graph, this.#about, this.#tracker, hand, spotted, sensitivity);
    const other = hands.set(hand, own).get(otherHand(hand));
    const [seen, overheard] = [own.clock.see(time, frame), other?.clock.overhear(time) ?? []];
    return this.#inTurn(async () => {
      const events = [...(await own.advance(seen, time)), ...((await other?.advance(overheard, time)) ?? [])];
      controller.add(hand, time, frame);
      if (!filter) return events;
      const [before, pressed] = [[...controller.hands], await controller.read()];
      return filter.step(
        time,
        presses ? [...events, ...pressed] : events,
        new Map([...before, ...controller.hands]),
      );
    });
  }

  #newStream() {
    const { wake, pointing, presses } = this.#chosen;
    return {
      /** @type {Map<Hand, HandStream>} */
      hands: new Map(),
      identities: new Identities(this.#about, Math.abs(this.#tracker.axes[1][1])),
      controller: new Controller(this.#graph, this.#about, this.#tracker),
      filter: wake || pointing || presses ? new EventFilter(this.#chosen, this.#about) : null,
    };
  }

  /** @template T @param {() => T | Promise<T>} job */
  #inTurn(job) {
    if (this.#closed) throw new InputError("this recognizer has been closed");
    const result = this.#queue.then(job);
    this.#queue = result.catch(() => {});
    return result;
  }
}
