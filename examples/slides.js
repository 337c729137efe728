import { FilesetResolver, HandLandmarker } from "@mediapipe/tasks-vision";
import { Recognizer } from "handcue";
import { element } from "./page.js";
import { showControls } from "./board.js";

const video = /** @type {HTMLVideoElement} */ (element("video"));
const slideCount = document.querySelectorAll("section").length;
/** @type {Record<string, number>} */
const STEPS = { swipe_left: 1, swipe_right: -1, ArrowRight: 1, ArrowLeft: -1 };
let slide = 0;

function turn(step = 0) {
  slide = Math.min(Math.max(slide + step, 0), slideCount - 1);
  element("main").style.setProperty("--slide", `${slide}`);
  element("#place").textContent = `${slide + 1} / ${slideCount}`;
}

/** @param {string} text */
function say(text) {
  if (element("#status").textContent !== text) element("#status").textContent = text;
}

async function openLandmarker() {
  const model = await fetch("hand_landmarker.task");
  if (!model.ok) throw new Error("hand_landmarker.task is missing; README.md says where to get it");
  return HandLandmarker.createFromOptions(
    await FilesetResolver.forVisionTasks("node_modules/@mediapipe/tasks-vision/wasm"),
    {
      baseOptions: { modelAssetBuffer: new Uint8Array(await model.arrayBuffer()) },
      runningMode: "VIDEO",
      numHands: 4, // so that bystanders cannot crowd out the user
    },
  );
}

async function watch() {
  const landmarker = await openLandmarker();
  video.srcObject = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user" } });
  await video.play();
  // Only the CSS mirrors the picture, so MediaPipe sees it unmirrored.
  const tracker = { width: video.videoWidth, height: video.videoHeight, mirrored: false };
  const recognizer = await Recognizer.load("default", { tracker, wake: "open_palm", pointing: true });
  for (;;) {
    const milliseconds = await new Promise((resolve) => video.requestVideoFrameCallback(resolve));
    const result = landmarker.detectForVideo(video, milliseconds);
    say(
      video.classList.toggle("sees-hand", result.landmarks.length > 0) ? "Hand in view" : "No hand in view",
    );
    for (const event of await recognizer.updateMediaPipe(result, milliseconds / 1000)) {
      if (event.phase !== "start") continue;
      element("#found").textContent = `${event.label} (${event.hand} hand)`;
      turn(STEPS[event.label]);
    }
    element("#asleep").hidden = recognizer.awake;
    await showControls(recognizer);
  }
}

turn();
addEventListener("keydown", (event) => turn(STEPS[event.key]));
watch().catch((error) => say(`Gestures are off: ${error.message}`));
