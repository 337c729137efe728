// Plays streams, in the form of `handcue export --reference`, in Node or in a page.

/** Each stream's events by frame, the flush's last. An impatient caller waits only at the end. */
export async function replay(Recognizer, model, streams, { impatient, ...options } = {}) {
  const results = [];
  for (const { tracker, frames } of streams) {
    const recognizer = await Recognizer.load(model, { tracker, ...options });
    const [events, controls, began] = [[], [], performance.now()];
    for (const { joints, time, hand, facing, result, both } of frames) {
      const asked = result
        ? recognizer.updateMediaPipe(result, time)
        : recognizer.update(joints, time, hand, facing);
      events.push(impatient ? asked : await asked);
      if (both !== undefined) controls.push(recognizer.controls(hand), recognizer.controls("both"));
    }
    events.push(recognizer.flush());
    results.push({
      events: await Promise.all(events),
      controls: await Promise.all(controls),
      seconds: (performance.now() - began) / 1000,
    });
    await recognizer.close();
  }
  return results;
}
