/** The person's own hand. */
export type Hand = "left" | "right";

/** `[x, y, z]` or `{ x, y, z }`. A camera's may lack `z`. */
export type Point = ArrayLike<number> | { x: number; y: number; z?: number };

/** Landmarks from 0 to 1 in the pictures of a camera that faces the user. */
export interface Camera {
  /** Of the picture, in pixels. */
  width: number;
  height: number;
  /** Whether the picture was flipped before tracking. A flip by CSS does not count. */
  mirrored?: boolean;
  /** "mediapipe" unless given. */
  name?: "mediapipe" | "apple-vision";
}

export interface Options {
  /** A name such as "openxr" or "leap", or a camera. "webxr" unless the export names another. */
  tracker?: string | Camera;
  /** The labels that may fire, in place of those that were exported. */
  only?: string | Iterable<string>;
  /** From 0 to 1. Higher finds more gestures, sooner, and fires more often by accident. */
  sensitivity?: number;
  /** Fire nothing until this gesture, such as "open_palm", has been made. */
  wake?: string | null;
  /** For apps that use `controls`: a hand that points or presses fires no movement. */
  pointing?: boolean;
  /** Run the graph in a Web Worker. */
  worker?: boolean;
}

/** A gesture's announcement or its close. Times are seconds on the caller's clock. */
export interface GestureEvent {
  label: string;
  phase: "start" | "end";
  /** "both" is for a taught gesture that takes both hands. */
  hand: Hand | "both";
  /** When the gesture began, which is before it could be announced. The same in both phases. */
  start: number;
  /** When it ended; null in the start phase. */
  end: number | null;
  /** The time of the frame that caused this event. */
  time: number;
  confidence: number;
}

/** One hand's. Distances are shares of the pointer's range, to the user's right and down. */
export interface Controls {
  /** From 0 to 1 across a comfortable reach. */
  pointer: [number, number];
  /** From 0 to 1, as the thumb closes on the index finger. */
  pinch: number;
  pressed: boolean;
  /** Since the press began, and zeros without one. */
  drag: [number, number];
  /** Since the press began, in radians, clockwise for the user. */
  twist: number;
  /** Whether the hand points with its index finger or presses, or did a moment ago. */
  steering: boolean;
}

/** Since both hands began to press. */
export interface PairControls {
  scale: number;
  drag: [number, number];
  twist: number;
}

/** What handcue reads of MediaPipe's `HandLandmarkerResult` or `GestureRecognizerResult`. */
export interface MediaPipeResult {
  landmarks: { x: number; y: number; z: number }[][];
  handedness: { categoryName: string; score: number }[][];
}

/** What handcue reads of an `XRFrame`, so that you need no WebXR types. */
export interface WebXRFrame<Space, Joint> {
  session: {
    inputSources: Iterable<{ handedness: string; hand?: { values(): Iterable<Joint> } | null }>;
  };
  getViewerPose(space: Space): { transform: { matrix: ArrayLike<number> } } | null | undefined;
  getJointPose?(joint: Joint, space: Space): { transform: { position: Point } } | null | undefined;
}

/** Input that cannot be used. The call that it came with has changed nothing. */
export class InputError extends Error {}

/**
 * Spots one person's gestures in a live stream. Each call reads its arguments at once, and the
 * results come in the order of the calls, so a render loop need not wait for them.
 *
 * @example
 * const recognizer = await Recognizer.load("default", { tracker: "webxr" });
 * for (const event of await recognizer.update(joints, performance.now() / 1000, "right")) {
 *   if (event.phase === "start") console.log(event.label);
 * }
 */
export class Recognizer {
  /** `model` is "default", "open", or the address or bytes of a file from `handcue export`. */
  static load(model?: string | URL | ArrayBuffer | Uint8Array | null, options?: Options): Promise<Recognizer>;

  /** The labels that may fire. */
  readonly labels: readonly string[];

  /**
   * Take one frame of one hand. `joints` is in the tracker's own order and space, or null while
   * the hand is lost. `time` is in seconds. `facing` is the head's forward vector.
   */
  update(
    joints: ArrayLike<Point> | null | undefined,
    time: number,
    hand?: Hand,
    facing?: Point | null,
  ): Promise<GestureEvent[]>;

  /** Take one user's hands from each result of MediaPipe, also an empty one. `time` is in seconds. */
  updateMediaPipe(result: MediaPipeResult, time: number): Promise<GestureEvent[]>;

  /** Take both hands and the head's facing, inside the frame's callback. `time` is in seconds. */
  updateWebXR<Space, Joint>(
    frame: WebXRFrame<Space, Joint>,
    space: Space,
    time: number,
  ): Promise<GestureEvent[]>;

  /** Whether gestures may fire. Always so without `wake`. */
  readonly awake: boolean;

  /** The pointer and press at this hand's latest frame; null while the hand is lost. */
  controls(hand?: Hand): Promise<Controls | null>;
  /** Null unless both hands press. */
  controls(hand: "both"): Promise<PairControls | null>;

  /** The evidence for each label at this hand's latest frame; empty while it is lost. */
  confidences(hand?: Hand): Record<string, number>;

  /** Close what is still open and give those events. A new stream may follow. */
  flush(): Promise<GestureEvent[]>;

  /** Free the graph's memory, and its worker. */
  close(): Promise<void>;
}
