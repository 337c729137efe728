// Each hand's pointer and press, from the controls graph. The same as gestures/controls.py.
import { HANDS, otherHand } from "./checks.js";
import { Clock, NEW_SPACE } from "./clock.js";
import { trackerInputs } from "./stream.js";
/** @import { Tracker } from "./checks.js" */
/** @import { About } from "./export.js" */
/** @import { Graph } from "./graph.js" */
/** @import { Controls, GestureEvent, Hand, PairControls } from "./index.js" */

export class Controller {
  /** Frames wait here until someone reads the controls. @type {[Hand, number, number[]][]} */
  #unread = [];
  /** @type {Map<Hand, Controls>} */
  hands = new Map();
  /** @type {PairControls | null} */
  pair = null;
  /** The time at which each pressing hand began to. @type {Map<Hand, number>} */
  #presses = new Map();
  /** @type {Partial<Record<Hand, Clock>>} */
  #clocks = {};

  /** @param {Graph} graph @param {About} about @param {Tracker} tracker */
  constructor(graph, about, tracker) {
    this.graph = graph;
    this.about = about;
    this.tracker = tracker;
  }

  /** @param {Hand} hand @param {number} time @param {number[]} frame */
  add(hand, time, frame) {
    if (this.#unread.push([hand, time, frame]) > this.about.clock.unread_frames) this.#unread.shift();
  }

  /** Brings `hands` and `pair` up to date, and gives the presses and releases on the way. */
  async read() {
    if (this.#unread.length === this.about.clock.unread_frames) {
      [this.hands, this.#presses, this.#clocks] = [new Map(), new Map(), {}];
    }
    const events = [];
    for (const entry of this.#unread.splice(0)) events.push(...(await this.#step(...entry)));
    return events;
  }

  close() {
    return HANDS.flatMap((hand) => this.#release(hand, Infinity, this.#clocks[hand]?.time ?? 0));
  }

  /** @param {Hand} hand @param {number} time @param {number[]} frame */
  async #step(hand, time, frame) {
    const clock = (this.#clocks[hand] ??= new Clock(this.about, this.tracker.worn));
    const [before, other, events] = [clock.seen, otherHand(hand), /** @type {GestureEvent[]} */ ([])];
    const steps = { [hand]: clock.see(time, frame), [other]: this.#clocks[other]?.overhear(time) ?? [] };
    for (const side of [hand, other]) {
      for (const loss of steps[side].filter((step) => "lastSeen" in step)) {
        events.push(...this.#release(side, loss.lastSeen, time));
        this.hands.delete(side);
      }
    }
    if (clock.shown) {
      const step = [this.hands.has(hand) ? time - before : 0, hand === "left" ? -1 : 1];
      const moved = steps[hand].some((one) => "restart" in one && one.restart === NEW_SPACE);
      const zeroed = Object.entries({
        hand: !this.hands.has(hand),
        other: !this.hands.has(other),
        heading: moved,
      });
      const inputs = { frame, step, ...trackerInputs(this.tracker, hand) };
      const { controls, both } = await this.graph.frame(
        hand,
        zeroed.flatMap(([name, is]) => (is ? name : [])),
        inputs,
      );
      const [x, y, pinch, pressed, right, down, twist, steering] = controls;
      this.hands.set(hand, {
        pointer: [x, y],
        pinch,
        pressed: pressed > 0,
        drag: [right, down],
        twist,
        steering: steering > 0,
      });
      this.pair = { scale: both[0], drag: [both[1], both[2]], twist: both[3] };
      if (!pressed) events.push(...this.#release(hand, time, time));
      else if (!this.#presses.has(hand)) {
        this.#presses.set(hand, time);
        events.push({ label: "press", phase: "start", hand, start: time, end: null, time, confidence: 1 });
      }
    }
    if (this.#presses.size < HANDS.length) this.pair = null;
    return events;
  }

  /** @param {Hand} hand @param {number} seen @param {number} time @returns {GestureEvent[]} */
  #release(hand, seen, time) {
    const start = this.#presses.get(hand);
    this.#presses.delete(hand);
    if (start === undefined) return [];
    return [
      {
        label: "press",
        phase: "end",
        hand,
        start,
        end: Math.max(Math.min(seen, time), start),
        time,
        confidence: 1,
      },
    ];
  }
}
