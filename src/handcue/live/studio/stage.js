// What is shown of a stream: its skeleton, its confidences and its events.

import { $, bounds, cleared, drawHand, drawPointer, element } from "./drawing.js";

const TIMELINE_S = 20;
const ROOM_HEIGHT_M = 0.45;

function described({ pinch, pressed, drag, twist }) {
  if (!pressed) return `pinch ${pinch.toFixed(1)}`;
  const degrees = Math.round((180 * twist) / Math.PI);
  return `pressed, drag ${drag.map((part) => part.toFixed(2)).join(" ")}, twist ${degrees}°`;
}

export class Stage {
  #bars = new Map();
  #spans = [];
  #centre = null;
  #seenAt = 0;

  setLabels(labels) {
    this.#bars = new Map(labels.map((label) => [label, element("li", label)]));
    $("confidences").replaceChildren(...this.#bars.values());
  }

  reset(caption = "") {
    this.#spans = [];
    this.#centre = null;
    this.#seenAt = performance.now();
    $("timeline").replaceChildren();
    $("caption").textContent = caption;
    this.show({ time: 0, hands: {}, confidences: {} });
  }

  notice(title, text = "", bad = false) {
    $("notice").hidden = !title;
    $("notice").className = bad ? "bad" : "";
    $("notice").children[0].textContent = title;
    $("notice").children[1].textContent = text;
  }

  show({ time, hands, aspect, confidences, controls = {}, awake = true }) {
    const canvas = $("skeleton");
    const context = cleared(canvas);
    const all = Object.values(hands);
    if (all.length) this.#seenAt = performance.now();
    $("no-hand").hidden = performance.now() - this.#seenAt < 700;
    canvas.dataset.hands = Object.keys(hands).join(" ");
    for (const joints of all) {
      if (aspect) {
        // Image widths, already turned to the user's side, as the video is.
        const scale = Math.min(canvas.width, canvas.height / aspect);
        drawHand(context, joints, [0, 0], scale);
      } else {
        drawHand(context, joints, this.#follow(all.flat()), canvas.height / ROOM_HEIGHT_M);
      }
    }
    for (const own of Object.values(controls)) drawPointer(context, own);
    $("controls").textContent = [
      ...(awake ? [] : ["Asleep until the waking gesture"]),
      ...Object.entries(controls).map(([hand, own]) => `${hand}: ${described(own)}`),
    ].join("\n");
    for (const [label, bar] of this.#bars) {
      bar.style.setProperty("--level", `${100 * (confidences[label] ?? 0)}%`);
    }
    this.#scroll(time);
  }

  add(event) {
    if (event.phase === "end") {
      const open = this.#spans.findLast((s) => s.label === event.label && s.hand === event.hand);
      if (open) open.end = event.end;
      return;
    }
    const mark = element("span", event.label);
    mark.className = event.hand;
    mark.title = `${event.label}, ${event.hand} hand, confidence ${event.confidence.toFixed(2)}`;
    $("timeline").append(mark);
    this.#spans.push({ ...event, mark });
    $("fired").textContent = event.label;
    $("fired").animate({ opacity: [1, 1, 1, 0] }, 1800);
  }

  #follow(points) {
    const { centre } = bounds(points);
    this.#centre = (this.#centre ?? centre).map((old, axis) => old + 0.03 * (centre[axis] - old));
    return this.#centre;
  }

  #scroll(now) {
    for (const { start, end, mark } of this.#spans) {
      mark.style.left = `${100 - (100 * (now - start)) / TIMELINE_S}%`;
      mark.style.width = `${(100 * ((end ?? now) - start)) / TIMELINE_S}%`;
      if ((end ?? now) < now - TIMELINE_S) mark.remove();
    }
    this.#spans = this.#spans.filter(({ mark }) => mark.isConnected);
  }
}
