// What the hands' controls do in the kiosk: a ring for each, a button, and a card to drag and zoom.
import { element } from "./page.js";
/** @import { Controls, Recognizer } from "handcue" */

const card = element("#card");
/** Where the card is, and where it was when the hands last changed their hold on it. */
let placed = { x: 0, y: 0, scale: 1, twist: 0 };
let before = placed;
/** "left", "right", "both" or nobody. */
let holder = "";
/** What each pressing hand began its press on. @type {Map<string, Element | null>} */
const pressedOn = new Map();
let presses = 0;

element("#counter").onclick = () => (element("#counter").textContent = `Pressed: ${++presses}`);

/** @param {string} hand @param {Controls | null} controls */
function point(hand, controls) {
  const ring = element(`#${hand}`);
  ring.hidden = !controls;
  if (!controls?.pressed) pressedOn.delete(hand);
  if (!controls) return null;
  const [x, y] = [controls.pointer[0] * (innerWidth - 1), controls.pointer[1] * (innerHeight - 1)];
  Object.assign(ring.style, { left: `${x}px`, top: `${y}px`, scale: 1 - controls.pinch / 2 });
  ring.classList.toggle("pressed", controls.pressed);
  const under = document.elementFromPoint(x, y);
  if (controls.pressed && !pressedOn.has(hand)) {
    // A second hand joins in to zoom, wherever its ring happens to be.
    if (under instanceof HTMLButtonElement && !pressedOn.size) under.click();
    pressedOn.set(hand, under);
  }
  return under;
}

/** @param {Recognizer} recognizer */
export async function showControls(recognizer) {
  const hands = {
    left: recognizer.awake ? await recognizer.controls("left") : null,
    right: recognizer.awake ? await recognizer.controls("right") : null,
  };
  const under = Object.entries(hands).map(([hand, controls]) => point(hand, controls));
  for (const target of [card, element("#counter")])
    target.classList.toggle("pointed", under.includes(target));

  const both = recognizer.awake ? await recognizer.controls("both") : null;
  if (both) pressedOn.forEach((_, hand) => pressedOn.set(hand, null)); // so the last to let go drags nothing
  const [hand = "", one = null] = Object.entries(hands).find(([side]) => pressedOn.get(side) === card) ?? [];
  if (holder !== (holder = both ? "both" : hand)) before = placed;
  const moved = both ?? (one && { ...one, scale: 1 });
  card.classList.toggle("held", Boolean(moved));
  if (!moved) return;
  const within = (/** @type {number[]} */ ...values) => values.sort((a, b) => a - b)[1];
  placed = {
    x: within(-0.7, before.x + moved.drag[0], 0.2),
    y: within(-0.4, before.y + moved.drag[1], 0.25),
    scale: within(0.4, before.scale * moved.scale, 2.5),
    twist: before.twist + moved.twist,
  };
  Object.assign(card.style, {
    translate: `${100 * placed.x}vw ${100 * placed.y}vh`,
    scale: placed.scale,
    rotate: `${placed.twist}rad`,
  });
}
