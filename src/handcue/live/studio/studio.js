// Choosing a source and feeding it to the server.

import { $ } from "./drawing.js";
import { openGallery } from "./gallery.js";
import { Link } from "./link.js";
import { Stage } from "./stage.js";
import { Teaching } from "./teaching.js";

const PICTURE_SIDE = 640;
const link = new Link();
const stage = new Stage();
const teaching = new Teaching(link);
const video = $("video");
let state = null;
let source = null;

// Each choice is an object of its own, so that work for an earlier one can tell it is stale.
async function choose(kind, caption, start, failure = "That did not work") {
  const mine = (source = { kind, resume: () => choose(kind, caption, start, failure) });
  release();
  for (const button of document.querySelectorAll("nav button")) {
    button.setAttribute("aria-pressed", button.id === `use-${kind}`);
  }
  $("cameras").hidden = true;
  stage.notice("Starting");
  try {
    await link.request({ type: "stop" });
    stage.reset(caption);
    mine.started = true;
    await start(mine);
  } catch (error) {
    if (source !== mine || error.message === "not connected") return;
    mine.started = false;
    release();
    stage.notice(failure, explain(error), true);
  }
}

function release() {
  for (const track of video.srcObject?.getTracks() ?? []) track.stop();
  URL.revokeObjectURL(video.src);
  video.srcObject = null;
  video.removeAttribute("src");
  video.load();
  teaching.setSource(false);
}

function explain(error) {
  const known = {
    NotAllowedError: "Allow the camera in the address bar, then press Camera again.",
    NotFoundError: "Plug one in and press Camera again, or try File or Demo.",
    NotReadableError: "Another program is using the camera.",
    NotSupportedError: "This browser cannot play that. Try handcue live --replay FILE.",
  };
  return known[error.name] ?? error.message;
}

// One picture at a time, so that a slow machine lowers the rate and adds no delay.
async function sendPictures(mine) {
  await video.play();
  const canvas = new OffscreenCanvas(1, 1);
  const began = performance.now();
  while (source === mine) {
    if (video.ended) throw new Error("The camera has stopped.");
    const now = performance.now();
    const scale = Math.min(PICTURE_SIDE / Math.max(video.videoWidth, video.videoHeight), 1);
    canvas.width = video.videoWidth * scale;
    canvas.height = video.videoHeight * scale;
    canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
    const jpeg = await canvas.convertToBlob({ type: "image/jpeg", quality: 0.8 });
    if (source !== mine) return;
    await link.sendPicture((now - began) / 1000, jpeg);
    await new Promise((resolve) => setTimeout(resolve, now + 1000 / 30 - performance.now()));
  }
}

function useCamera(deviceId) {
  const start = async (mine) => {
    if (!state.video) throw new Error('The server needs its "video" extra to track a camera.');
    if (!navigator.mediaDevices) throw new Error("Browsers give a camera only to localhost or HTTPS.");
    const wanted = { width: 1280, height: 720, deviceId: deviceId && { exact: deviceId } };
    const stream = await navigator.mediaDevices.getUserMedia({ video: wanted });
    if (source !== mine) return stream.getTracks().forEach((track) => track.stop());
    video.srcObject = stream;
    const devices = await navigator.mediaDevices.enumerateDevices();
    const cameras = devices.filter(({ kind }) => kind === "videoinput");
    $("cameras").replaceChildren(...cameras.map((one) => new Option(one.label, one.deviceId)));
    $("cameras").value = stream.getVideoTracks()[0].getSettings().deviceId;
    $("cameras").hidden = cameras.length < 2;
    await sendPictures(mine);
  };
  choose("camera", "Camera. Pictures go only to your own server.", start, "No camera");
}

function useFile(file) {
  const start = async (mine) => {
    if (file.type.startsWith("video/")) {
      video.src = URL.createObjectURL(file);
      return sendPictures(mine);
    }
    await link.upload(file);
    if (source === mine) await link.request({ type: "play", upload: true });
  };
  choose("file", file.name, start, `Cannot play ${file.name}`);
}

function useDemo(label) {
  choose("demo", `A synthetic hand${label ? `: ${label}` : ""}`, () => link.request({ type: "play", label }));
}

function useServer() {
  choose("server", "The server's own source", async () => {});
}

const isShown = (message) => source?.started && (message.source === 0) === (source.kind === "server");

link.on("open", async () => {
  Object.assign($("connection"), { textContent: "Connected", className: "up" });
  await link.request({ type: "studio" });
  if (source) source.resume();
  else if (state.source) useServer();
  else stage.notice("Pick a source", "Use your camera, play a video or a recording, or watch the demo.");
});
link.on("close", () => {
  Object.assign($("connection"), { textContent: "Disconnected", className: "" });
  if (source) source = { ...source, started: false };
  release();
  stage.reset();
  const text = "Trying again. Is handcue live still running? If it has a token, the address needs it.";
  stage.notice("Connection lost", text, true);
});
link.on("state", (message) => {
  state = message;
  stage.setLabels(state.labels);
  teaching.list(state);
  $("use-server").hidden = !state.source;
});
link.on("view", (view) => {
  if (!isShown(view)) return;
  if (!$("notice").hidden) {
    stage.notice("");
    teaching.setSource(true, source.kind === "server");
  }
  stage.show(view);
});
link.on("event", (event) => isShown(event) && stage.add(event));

$("use-camera").onclick = () => useCamera();
$("cameras").onchange = () => useCamera($("cameras").value);
$("use-file").onclick = () => $("file").click();
$("file").onchange = () => {
  if ($("file").files.length) useFile($("file").files[0]);
  $("file").value = "";
};
$("use-demo").onclick = () => useDemo();
$("use-server").onclick = useServer;
$("open-gallery").onclick = () => openGallery(state?.labels ?? [], useDemo);
teaching.setSource(false);
