"""Print the gestures made at a webcam. Needs the "video" extra."""

import handcue
from handcue.video import webcam

recognizer = None
for sighting in webcam(0):
    recognizer = recognizer or handcue.Recognizer(tracker=sighting.tracker)
    for hand, joints in sighting.hands.items():
        for event in recognizer.update(joints, sighting.time, hand):
            if event.phase == "start":
                print(event.label, event.hand, f"{event.confidence:.2f}")
