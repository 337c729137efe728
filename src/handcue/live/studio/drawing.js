// Hands on a canvas, and the little that the page's parts share.

const COLOURS = ["#f2786d", "#f5b85c", "#5ad1b3", "#62a8f0", "#b490f5"];
const PALM = [0, 1, 5, 9, 13, 17];

export const $ = (id) => document.getElementById(id);

// Text goes in as text, never as markup: gesture names are anyone's to choose.
export function element(tag, text = "", ...children) {
  const made = document.createElement(tag);
  made.append(text, ...children);
  return made;
}

export function cleared(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  return canvas.getContext("2d");
}

// `joints` has y up. `centre` lands in the middle of the canvas.
export function drawHand(context, joints, centre, scale) {
  const { width, height } = context.canvas;
  const points = joints.map(([x, y]) => [
    width / 2 + (x - centre[0]) * scale,
    height / 2 - (y - centre[1]) * scale,
  ]);
  const trace = (indices) => {
    context.beginPath();
    for (const index of indices) context.lineTo(...points[index]);
  };
  context.lineCap = context.lineJoin = "round";
  context.lineWidth = Math.max(height / 80, 3);
  context.fillStyle = "#e8ecf233";
  trace(PALM);
  context.fill();
  COLOURS.forEach((colour, finger) => {
    context.strokeStyle = colour;
    trace([1, 2, 3, 4].map((joint) => 4 * finger + joint));
    context.stroke();
  });
  context.fillStyle = "#fff";
  for (const point of points) {
    context.beginPath();
    context.arc(...point, context.lineWidth / 3, 0, 2 * Math.PI);
    context.fill();
  }
}

// A ring that closes with the pinch and fills at a press, with a line back to where that began.
export function drawPointer(context, { pointer, pinch, pressed, drag }) {
  const { width, height } = context.canvas;
  const [x, y] = [pointer[0] * width, pointer[1] * height];
  context.strokeStyle = context.fillStyle = "#fff";
  context.lineWidth = Math.max(height / 250, 2);
  context.beginPath();
  context.arc(x, y, (height / 60) * (2 - pinch), 0, 2 * Math.PI);
  if (pressed) context.fill();
  context.moveTo(x, y);
  context.lineTo(x - drag[0] * width, y - drag[1] * height);
  context.stroke();
}

export function bounds(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  const [left, right, low, high] = [xs, ys].flatMap((v) => [Math.min(...v), Math.max(...v)]);
  return { centre: [(left + right) / 2, (low + high) / 2], size: Math.max(right - left, high - low) };
}
