import { Recognizer } from "handcue";
import * as THREE from "three";
import { XRHandModelFactory } from "three/addons/webxr/XRHandModelFactory.js";
import { element } from "./page.js";

/** @type {Record<string, number>} */
const QUARTER_TURNS = { swipe_left: -1, swipe_right: 1 };

const renderer = new THREE.WebGLRenderer({ antialias: true });
renderer.xr.enabled = true;
renderer.xr.setReferenceSpaceType("local");
const camera = new THREE.PerspectiveCamera();
const scene = new THREE.Scene();
scene.background = new THREE.Color("#14181f");
scene.add(
  new THREE.HemisphereLight("white", "#223", 2),
  new THREE.DirectionalLight().translateX(1).translateZ(1),
);
for (const hand of [renderer.xr.getHand(0), renderer.xr.getHand(1)]) {
  scene.add(hand.add(new XRHandModelFactory().createHandModel(hand, "spheres")));
}

const cube = new THREE.Mesh(
  new THREE.BoxGeometry(0.3, 0.3, 0.3),
  new THREE.MeshLambertMaterial({ color: "#6fe3b4" }),
);
cube.position.set(0, -0.1, -1.2);
cube.rotation.x = 0.4;
let angle = 0.5;

const pen = /** @type {CanvasRenderingContext2D} */ (
  Object.assign(document.createElement("canvas"), { width: 1024, height: 128 }).getContext("2d")
);
const caption = new THREE.CanvasTexture(pen.canvas);
const sign = new THREE.Mesh(
  new THREE.PlaneGeometry(1.6, 0.2),
  new THREE.MeshBasicMaterial({ map: caption, transparent: true }),
);
sign.position.set(0, 0.3, -1.2);
scene.add(cube, sign);

/** @param {string} text */
function write(text) {
  pen.reset();
  Object.assign(pen, { font: "64px sans-serif", textAlign: "center", fillStyle: "white" });
  pen.fillText(text, 512, 88);
  caption.needsUpdate = true;
}

/** @param {import("handcue").GestureEvent[]} events */
function react(events) {
  for (const { label, hand } of events.filter((event) => event.phase === "start")) {
    write((element("#found").textContent = `${label} (${hand} hand)`));
    if (label in QUARTER_TURNS) angle += (QUARTER_TURNS[label] * Math.PI) / 2;
    else cube.material.color.offsetHSL(0.3, 0, 0);
  }
}

/** @param {Error} error */
function fail(error) {
  element("#status").textContent = `Gestures are off: ${error.message}`;
}

async function start() {
  const xr = navigator.xr;
  if (!xr || !(await xr.isSessionSupported("immersive-vr"))) {
    throw new Error("open this page in a headset's browser, over HTTPS");
  }
  const recognizer = await Recognizer.load("default", { tracker: "webxr", worker: true });
  renderer.setAnimationLoop((milliseconds, frame) => {
    const space = renderer.xr.getReferenceSpace();
    // A frame is valid only inside this callback, so nothing here waits.
    if (frame && space) recognizer.updateWebXR(frame, space, milliseconds / 1000).then(react, fail);
    cube.rotation.y += 0.15 * (angle - cube.rotation.y);
    renderer.render(scene, camera);
  });
  renderer.xr.addEventListener("sessionend", () => recognizer.flush());
  element("#enter").onclick = () =>
    xr
      .requestSession("immersive-vr", { requiredFeatures: ["hand-tracking"] })
      .then((session) => renderer.xr.setSession(session))
      .catch(fail);
  element("#enter").removeAttribute("disabled");
  element("#status").textContent = "Ready";
  write("Swipe, or hold a thumb up");
}

start().catch(fail);
