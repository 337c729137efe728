// Keeping each hand's name where MediaPipe's label flickers. The same as video/identity.py.
/** @import { About } from "./export.js" */

/** @typedef {{ joints: number[][], rightness: number }} Seen `rightness` is from -1, surely left, to 1. */

export class Identities {
  /** The left hand's and the right's. @type {((Seen & { time: number }) | undefined)[]} */
  #tracks = [];

  /** @param {About} about */
  constructor(about) {
    this.about = about;
  }

  /** The left hand's joints and the right's, from up to two hands. @param {Seen[]} hands @param {number} time */
  assign(hands, time) {
    const { memory, overrule, furthest_step, label_weight } = this.about.identity;
    const known = [0, 1].map((side) => {
      const track = this.#tracks[side];
      return track && time - track.time <= this.about.clock.max_gap_s ? track : undefined;
    });
    const step = (/** @type {number} */ side, /** @type {Seen} */ { joints }) => {
      const last = known[side]?.joints;
      if (!last) return furthest_step;
      const moved = joints.reduce((sum, [x, y], i) => sum + Math.hypot(x - last[i][0], y - last[i][1]), 0);
      const spans = [0, 1]
        .map((axis) => joints.map((point) => point[axis]))
        .map((v) => Math.max(...v) - Math.min(...v));
      return Math.min(moved / joints.length / (Math.max(...spans) + 1e-9), furthest_step);
    };
    const cost = (/** @type {number} */ first) =>
      hands.reduce(
        (sum, hand, i) => sum + step(first ^ i, hand) - label_weight * hand.rightness * (first ^ i ? 1 : -1),
        0,
      );
    const first = cost(1) < cost(0) ? 1 : 0;
    hands.forEach((hand, i) => {
      const before = step(first ^ i, hand) < furthest_step ? known[first ^ i] : undefined;
      const rightness = before
        ? memory * before.rightness + (1 - memory) * hand.rightness
        : 0.5 * hand.rightness;
      known[first ^ i] = { joints: hand.joints, rightness, time };
    });
    if ((known[0]?.rightness ?? 0) - (known[1]?.rightness ?? 0) > overrule) known.reverse();
    this.#tracks = known;
    return known.map((track) => (track?.time === time ? track.joints : null));
  }
}
