// One hand's way from its clock, through the graph, to events.
import { Clock } from "./clock.js";
/** @import { Tracker } from "./checks.js" */
/** @import { Loss, Tick } from "./clock.js" */
/** @import { About } from "./export.js" */
/** @import { Graph, Outputs } from "./graph.js" */
/** @import { GestureEvent, Hand } from "./index.js" */

const LONE_FRAMES_TO_WARN = 20;
const ABSENT = { frames: Array(2 * 22 * 3).fill(0), weights: [0, 0] };

/** The graphs see a left hand in a mirror. @param {Tracker} tracker @param {Hand} hand */
export function trackerInputs({ axes, worn, picture }, hand) {
  return {
    axes: axes.flatMap(([x, y, z]) => [hand === "left" ? -x : x, y, z]),
    tracker: [Number(worn), picture],
  };
}

export class HandStream {
  /** The start of each open gesture, by its column. @type {Map<number, number>} */
  #starts = new Map();
  /** Unset while the hand is lost. @type {Outputs | undefined} */
  #outputs;
  #tick = 0;
  #runTicks = 0;
  #loneFrames = 0;

  /**
   * @param {Graph} graph @param {About} about @param {Tracker} tracker @param {Hand} hand
   * @param {readonly string[]} only @param {number} sensitivity
   */
  constructor(graph, about, tracker, hand, only, sensitivity) {
    this.graph = graph;
    this.about = about;
    this.hand = hand;
    this.labels = about.labels[hand];
    this.clock = new Clock(about, tracker.worn);
    this.constants = {
      ...trackerInputs(tracker, hand),
      sensitivity: this.labels.map((label) => (only.includes(label) ? sensitivity : -1)),
      ...(about.taught_absent_ticks && { side: hand === "right" ? [1, 0] : [0, 1] }),
    };
  }

  /** @param {(Tick | Loss)[]} steps @param {number} now */
  async advance(steps, now) {
    const events = [];
    for (const step of steps) {
      if ("frames" in step) {
        const { time, restart, frames, weights } = step;
        const zeroed = Object.keys(this.about.state).filter(
          (name) => restart >= this.about.state[name].cleared_by,
        );
        this.#outputs = await this.graph.tick(this.hand, zeroed, {
          frames,
          weights,
          ...(restart && this.constants),
        });
        [this.#tick, this.#runTicks] = [time, this.#runTicks + 1];
        events.push(...this.#changed(now, Infinity));
        continue;
      }
      // Leaving may be how a swipe ends, so the network is told of it by ticks with no frames.
      const told = step.jumped ? 0 : this.about.absent_ticks;
      events.push(...(await this.#absent(told, now, step.lastSeen)));
      events.push(...(await this.close(now, step.lastSeen, told)));
      this.#warnOfLoneFrames();
    }
    return events;
  }

  /** Taught gestures are decided by a whole absence, of which `told` ticks have been run. @param {number} now */
  async close(now, lastSeen = now, told = 0) {
    const { built_in, taught_absent_ticks } = this.about;
    const closeUpTo = (/** @type {number} */ limit) =>
      [...this.#starts.keys()].flatMap((column) =>
        column < limit ? this.#event(column, now, lastSeen) : [],
      );
    const events = closeUpTo(built_in);
    if (this.#outputs)
      events.push(...(await this.#absent(taught_absent_ticks - told, now, lastSeen, built_in)));
    events.push(...closeUpTo(Infinity));
    this.#outputs = undefined;
    return events;
  }

  /** @param {number} count @param {number} now @param {number} lastSeen */
  async #absent(count, now, lastSeen, firstColumn = 0) {
    const events = [];
    for (; count > 0; count--) {
      this.#outputs = await this.graph.tick(this.hand, [], ABSENT);
      this.#tick += 1 / this.about.rate;
      events.push(...this.#changed(now, lastSeen, firstColumn));
    }
    return events;
  }

  /** @param {readonly string[]} wanted */
  confidences(wanted) {
    const all = Array.from(this.#outputs ? this.labels : [], (label, column) => [
      label,
      this.#outputs?.readings[column],
    ]);
    return Object.fromEntries(all.filter((_, column) => wanted.includes(this.labels[column])));
  }

  /** @param {number} now @param {number} lastSeen */
  #changed(now, lastSeen, firstColumn = 0) {
    return this.labels.flatMap((_, column) =>
      column >= firstColumn && this.#outputs?.gestures[column] ? this.#event(column, now, lastSeen) : [],
    );
  }

  /** @param {number} column @param {number} time @param {number} lastSeen @returns {GestureEvent} */
  #event(column, time, lastSeen) {
    const { gestures } = /** @type {Outputs} */ (this.#outputs);
    const [began, ended, confidence] = [1, 2, 3].map((row) => gestures[row * this.labels.length + column]);
    const at = (/** @type {number} */ ticks) => Math.min(this.#tick + ticks / this.about.rate, lastSeen);
    const start = this.#starts.get(column) ?? at(began);
    const closes = this.#starts.delete(column);
    if (!closes) this.#starts.set(column, start);
    const end = closes ? Math.max(start, at(ended)) : null;
    return {
      label: this.labels[column],
      phase: closes ? "end" : "start",
      hand: this.about.both.includes(this.labels[column]) ? "both" : this.hand,
      start,
      end,
      time,
      confidence,
    };
  }

  #warnOfLoneFrames() {
    [this.#loneFrames, this.#runTicks] = [this.#runTicks === 1 ? this.#loneFrames + 1 : 0, 0];
    if (this.#loneFrames !== LONE_FRAMES_TO_WARN) return;
    console.warn(
      `handcue: frames come over ${this.about.clock.max_gap_s} s apart, so nothing can fire; is time in seconds?`,
    );
  }
}
