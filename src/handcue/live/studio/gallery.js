// The built-in gestures, animated.

import { $, bounds, cleared, drawHand, element } from "./drawing.js";

const FPS = 20;

export async function openGallery(active, onPick) {
  const takes = await (await fetch("gallery.json")).json();
  const tiles = Object.entries(takes).map(([label, frames]) => {
    const canvas = element("canvas");
    const note = element("small", active.includes(label) ? "" : "switched off");
    const button = element("button", "", canvas, label, note);
    button.onclick = () => {
      $("gallery").close();
      onPick(label);
    };
    return { button, canvas, frames, ...bounds(frames.flat()) };
  });
  $("tiles").replaceChildren(...tiles.map(({ button }) => button));
  $("gallery").showModal();
  for (let tick = 0; $("gallery").open; tick++) {
    for (const { canvas, frames, centre, size } of tiles) {
      const context = cleared(canvas);
      drawHand(context, frames[tick % frames.length], centre, (0.92 * canvas.height) / size);
    }
    await new Promise((resolve) => setTimeout(resolve, 1000 / FPS));
  }
}
