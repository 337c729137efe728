"""Record studio.gif, in which the synthetic hand plays. Needs the dev extra and Chromium."""

import io
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

SECONDS, FPS = 17, 8

with tempfile.TemporaryDirectory() as scratch, sync_playwright() as driver:
    command = ["handcue", "live", "--port", "0", "--no-browser", "--gestures", f"{scratch}/none"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    try:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1100, "height": 640})
        page.goto(server.stdout.readline().split()[1])
        page.click("#use-demo")
        began, shots = time.monotonic() + 1, []
        for frame in range(SECONDS * FPS):
            time.sleep(max(began + frame / FPS - time.monotonic(), 0))
            shots.append(page.screenshot())
    finally:
        server.terminate()

pictures = [Image.open(io.BytesIO(shot)).convert("RGB").resize((825, 480)) for shot in shots]
palette = pictures[-1].quantize(128, Image.Quantize.FASTOCTREE)
first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
path = Path(__file__).with_name("studio.gif")
first.save(path, save_all=True, append_images=rest, duration=1000 // FPS, loop=0)
