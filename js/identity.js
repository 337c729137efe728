// Which of a camera's hands are the user's, and which is the left. The same as video/identity.py.
/** @import { About } from "./export.js" */

/**
 * @typedef {{ joints: number[][], rightness: number }} Seen `rightness` is from -1, surely left, to 1.
 * @typedef {Seen & { size: number, came: number, seen: number, resting: number[][], moved: number }} Track
 */

const PALM = [0, 5, 17];

export class Identities {
  /** @type {Track[]} */
  #tracks = [];
  /** The left hand's and the right's. @type {(Track | undefined)[]} */
  #user = [];
  /** @type {{ track: Track, time: number }[]} */
  #given = [];

  /** @param {About} about @param {number} aspect The picture's height over its width. */
  constructor(about, aspect) {
    this.limits = about.identity;
    this.maxGap = about.clock.max_gap_s;
    this.aspect = aspect;
  }

  /** The user's left hand and right, among all in a frame. @param {Seen[]} hands @param {number} time */
  assign(hands, time) {
    this.#follow(hands, time);
    this.#choose(time);
    return this.#user.map((track, side) => {
      const last = this.#given[side];
      if (track?.seen !== time) return null;
      if (last && last.track !== track && time - last.time <= this.limits.handover_s) return null;
      this.#given[side] = { track, time };
      return track.joints;
    });
  }

  /** @param {Seen[]} hands @param {number} time */
  #follow(hands, time) {
    const { memory, furthest_step, label_weight, movement } = this.limits;
    this.#tracks = this.#tracks.filter((track) => time - track.seen <= this.maxGap);
    const pairs = hands.flatMap((hand) =>
      this.#tracks.map((track) => ({
        hand,
        track,
        cost: this.#apart(hand.joints, track) - label_weight * hand.rightness * track.rightness,
      })),
    );
    /** @type {Map<Seen, Track>} */
    const matched = new Map();
    for (const { hand, track, cost } of pairs.sort((a, b) => a.cost - b.cost)) {
      if (cost < furthest_step && !matched.has(hand) && ![...matched.values()].includes(track))
        matched.set(hand, track);
    }
    for (const hand of hands) {
      const { joints, rightness } = hand;
      const size =
        this.#distance(
          PALM.map((i) => joints[i]),
          PALM.map((_, i) => joints[PALM[(i + 1) % 3]]),
          1,
        ) + 1e-9;
      let track = matched.get(hand);
      if (track) {
        track.size += (1 - memory) * (size - track.size);
        track.rightness += (1 - memory) * (rightness - track.rightness);
      } else {
        track = {
          joints,
          size,
          rightness: 0.5 * rightness,
          came: time,
          seen: time,
          resting: joints,
          moved: -Infinity,
        };
        this.#tracks.push(track);
      }
      [track.joints, track.seen] = [joints, time];
      if (this.#apart(track.resting, track) > movement) [track.resting, track.moved] = [joints, time];
    }
  }

  /** The mean over pairs of points. @param {number[][]} a @param {number[][]} b @param {number} depthWeight */
  #distance(a, b, depthWeight) {
    const each = a.map(([x, y, z = 0], i) =>
      Math.hypot(x - b[i][0], (y - b[i][1]) * this.aspect, (z - (b[i][2] ?? 0)) * depthWeight),
    );
    return each.reduce((sum, one) => sum + one) / each.length;
  }

  /** @param {number[][]} joints @param {Track} track */
  #apart(joints, track) {
    return this.#distance(joints, track.joints, 0) / track.size;
  }

  /** @param {number} time */
  #choose(time) {
    const { active_s, nearer, much_nearer, same_owner, overrule } = this.limits;
    const moving = (/** @type {Track} */ track) => time - track.moved < active_s;
    let user = [0, 1].map((side) => this.#tracks.find((track) => track === this.#user[side]));
    const others = this.#tracks.filter((track) => track.seen === time && !user.includes(track));
    for (const track of others.sort((a, b) => Number(moving(b)) - Number(moving(a)) || b.size - a.size)) {
      const own = user.filter((one) => one !== undefined);
      const joins = (/** @type {Track} */ { size, rightness, came }) =>
        (track.came >= came || moving(track)) &&
        Math.max(size, track.size) < same_owner * Math.min(size, track.size) &&
        rightness * track.rightness <= 0;
      const takesOver = (/** @type {Track} */ { size, moved, came }) =>
        time - moved < active_s / Math.min(track.size / size, 1) ** 2
          ? moving(track) && track.size > much_nearer * size
          : moving(track) || (track.came > came && track.size > nearer * size);
      if (own.length === 1 && joins(own[0])) user[user.indexOf(undefined)] = track;
      else if (own.every(takesOver)) user = track.rightness < 0 ? [track, undefined] : [undefined, track];
    }
    this.#user = (user[0]?.rightness ?? 0) - (user[1]?.rightness ?? 0) > overrule ? user.reverse() : user;
  }
}
