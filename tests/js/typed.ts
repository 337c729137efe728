// A user's code, which tsc checks against index.d.ts and the real types of WebXR and MediaPipe.
import type { HandLandmarkerResult } from "@mediapipe/tasks-vision";
import { type GestureEvent, Recognizer } from "handcue";

export async function app(frame: XRFrame, space: XRReferenceSpace, result: HandLandmarkerResult) {
  const recognizer = await Recognizer.load("open", { tracker: { width: 640, height: 480 } });
  const events: GestureEvent[] = await recognizer.updateWebXR(frame, space, 0);
  // @ts-expect-error: there is no such hand
  await recognizer.update(null, 0, "middle");
  return [...events, ...(await recognizer.updateMediaPipe(result, 0))];
}
