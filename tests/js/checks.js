// What only JavaScript has. tests/test_js.py runs this beside the packed package.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { mock, test } from "node:test";
import { InputError, Recognizer } from "handcue";

const { frames } = JSON.parse(readFileSync("reference.json")).streams[0];
const bytes = readFileSync("app.onnx");
const pose = frames.slice(0, frames.findIndex((frame) => frame.events.length) + 1);
const refusal = (message) => (error) =>
  error instanceof InputError && Boolean(assert.match(error.message, message) ?? true);

async function started(recognizer, change = (joints) => joints) {
  const events = await Promise.all(pose.map(({ joints, time }) => recognizer.update(change(joints), time)));
  return events.flat().map((event) => event.label);
}

test("a model is bytes, a path, an address or a bundled name", async () => {
  const forms = [bytes, new Uint8Array(bytes).buffer, "app.onnx", new URL("app.onnx", import.meta.url)];
  for (const model of [...forms, import.meta.resolve("handcue/open.onnx"), "open", undefined]) {
    assert.deepEqual(await started(await Recognizer.load(model)), ["thumbs_up"]);
  }
});

test("a file that is missing, cut, newer or no export is refused by name", async () => {
  const newer = Buffer.from(bytes.toString("latin1").replace('{"version": 1', '{"version": 9'), "latin1");
  await assert.rejects(Recognizer.load("nowhere.onnx"), refusal(/^nowhere.onnx: .*no such file/));
  await assert.rejects(Recognizer.load(newer), refusal(/format version 9; upgrade handcue/));
  for (const model of [bytes.subarray(0, -30), new Uint8Array(), "reference.json", {}]) {
    await assert.rejects(Recognizer.load(model), refusal(/not a file from `handcue export`/));
  }
  await assert.rejects(Recognizer.load(bytes.subarray(1000)), /ONNX Runtime could not start it/);
});

test("points are arrays, typed arrays or objects, and are read at once", async () => {
  const reused = pose[0].joints.map(() => new Float32Array(3));
  const refill = (joints) => (joints.forEach((point, index) => reused[index].set(point)), reused);
  for (const change of [refill, (joints) => joints.map(([x, y, z]) => ({ x, y, z, visibility: 0 }))]) {
    assert.deepEqual(await started(await Recognizer.load(bytes), change), ["thumbs_up"]);
  }
});

test("a refused frame changes nothing", async () => {
  const recognizer = await Recognizer.load(bytes);
  await assert.rejects(recognizer.update([[1, 2, 3]], 99), refusal(/^joints must/));
  await assert.rejects(recognizer.updateMediaPipe({}, 99), refusal(/needs a camera/));
  await assert.rejects(recognizer.updateWebXR(99), refusal(/takes an XRFrame/));
  assert.deepEqual(await started(recognizer), ["thumbs_up"]);
});

test("confidences last while the hand does, and a flush lets time start again", async () => {
  const recognizer = await Recognizer.load(bytes, { only: ["thumbs_up", "fist"] });
  await started(recognizer);
  assert.deepEqual(Object.keys(recognizer.confidences()), ["thumbs_up", "fist"]);
  assert.ok(recognizer.confidences().thumbs_up > 0.5);
  assert.deepEqual(recognizer.confidences("left"), {});
  assert.equal((await recognizer.update(null, 99))[0].phase, "end");
  assert.deepEqual(recognizer.confidences(), {});
  assert.deepEqual(await recognizer.flush(), []);
  assert.deepEqual(await started(recognizer), ["thumbs_up"]);
  await recognizer.close();
  await assert.rejects(recognizer.update(null, 999), refusal(/has been closed/));
});

test("controls are there to read, however late", async () => {
  const [eager, late] = [await Recognizer.load(bytes), await Recognizer.load(bytes)];
  assert.equal(await late.controls(), null);
  for (const { joints, time } of pose) await Promise.all([eager.update(joints, time), eager.controls()]);
  await started(late);
  assert.equal((await late.controls("right")).pointer.length, 2);
  assert.deepEqual(await late.controls("right"), await eager.controls("right"));
});

test("milliseconds get one warning", async () => {
  const [recognizer, warn] = [await Recognizer.load(bytes), mock.method(console, "warn", () => {})];
  for (const { joints, time } of frames) await recognizer.update(joints, time * 1000);
  assert.equal(warn.mock.callCount(), 1);
  assert.match(warn.mock.calls[0].arguments[0], /is time in seconds/);
});
