// When a hand is there, and where its ticks fall. The same as gestures/clock.py; see docs/graph.md.
/** @import { About } from "./export.js" */

export const [BRIEF, LONG, NEW_SPACE] = [1, 2, 3];
const KNUCKLE = 3 * 9;

/**
 * @typedef {{ time: number, restart: number, frames: number[], weights: number[] }} Tick
 * @typedef {{ lastSeen: number, jumped: boolean }} Loss
 */

/** @param {number[]} a @param {number[]} b @param {number} at */
const distance = (a, b, at) => Math.hypot(a[0] - b[at], a[1] - b[at + 1], a[2] - b[at + 2]);

export class Clock {
  time = -Infinity;
  /** Whether the latest frame showed the hand. */
  shown = false;
  #tracking = false;
  #jumped = true;
  #unheardSince = Infinity;
  #run = { origin: 0, ticks: 0, changes: 0, changedAt: 0, seen: 0, speed: 0 };
  /** @type {number[]} */
  #frame = [];

  /** @param {About} about @param {boolean} mayJump */
  constructor(about, mayJump) {
    this.limits = about.clock;
    this.period = 1 / about.rate;
    this.mayJump = mayJump;
  }

  /** Take this hand's next frame, which is flat and ends with the facing. @param {number} time @param {number[]} frame */
  see(time, frame) {
    [this.time, this.#unheardSince] = [time, Infinity];
    const joints = frame.slice(0, -3);
    const palm = distance(joints, joints, KNUCKLE);
    const tracked = palm > 0 && Math.hypot(...joints) < this.limits.largest;
    const changed = joints.some((value, index) => value !== this.#frame[index]);
    const frozen = this.#run.changes >= this.limits.live_frames && !changed;
    /** @type {(Tick | Loss)[]} */
    const steps = this.#checkGone(time);
    if (this.mayJump && this.#tracking && tracked && changed) {
      if (this.#jumps(distance(joints, this.#frame, 0) / palm, time)) steps.push(this.#end(true));
    }
    this.shown = tracked && (this.#tracking || !frozen);
    if (!this.shown) return steps;
    let restart = this.#tracking ? 0 : this.#begin(time, frame);
    const run = this.#run;
    if (changed) [run.changedAt, run.changes] = [time, run.changes + 1];
    for (let tick; (tick = run.origin + run.ticks * this.period) <= time + this.limits.slack_s; run.ticks++) {
      const share = tick < time ? (tick - run.seen) / (time - run.seen) : 1;
      const frames = this.#frame.concat(frame);
      steps.push({ time: Math.min(tick, time), restart, frames, weights: [1 - share, share] });
      restart = 0;
    }
    [this.#frame, run.seen] = [frame, time];
    return steps;
  }

  /** Take the time of the other hand's frame. @param {number} time */
  overhear(time) {
    this.#unheardSince = Math.min(this.#unheardSince, time);
    const silence = time - Math.max(this.#unheardSince, this.time);
    return silence > this.limits.max_gap_s ? this.#checkGone(time) : [];
  }

  get seen() {
    return this.#run.seen;
  }

  get #lastSeen() {
    return this.#run.changes >= this.limits.live_frames ? this.#run.changedAt : this.#run.seen;
  }

  /** @param {number} time @param {number[]} frame */
  #begin(time, frame) {
    const away = time - this.#lastSeen > this.limits.remembered_s ? LONG : BRIEF;
    this.#run = { ...this.#run, origin: time, ticks: 0, changes: 0, speed: Infinity };
    [this.#tracking, this.#frame] = [true, frame];
    return this.#jumped ? NEW_SPACE : away;
  }

  /** @param {number} time */
  #checkGone(time) {
    const gone = this.#tracking && time - this.#lastSeen > this.limits.max_gap_s + this.limits.slack_s;
    return gone ? [this.#end(false)] : [];
  }

  /** @param {boolean} jumped */
  #end(jumped) {
    [this.#tracking, this.#jumped] = [false, jumped];
    return { lastSeen: this.#lastSeen, jumped };
  }

  /** @param {number} palms @param {number} time */
  #jumps(palms, time) {
    const before = this.#run.speed;
    this.#run.speed = palms / Math.max(time - this.#run.changedAt, this.limits.shortest_step_s);
    return this.#run.speed > this.limits.jump_palms_s + 2 * before;
  }
}
