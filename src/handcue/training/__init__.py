"""Training and export. The only package that imports PyTorch."""

# Here, so that a command's help can show them without importing PyTorch.
GESTURE_STEPS = {
    "own": 3000,
    "fine-tuning": 1000,
    "shrec21": 6000,
    "shrec22": 12_000,
    "everyday": 24_000,
}
EMBEDDING_STEPS = 4000
FINGER_STEPS = {"handcue": 2000, "body2hands": 1500, "fine-tuning": 300}
ADVERSARIAL_WEIGHT = 0.05
