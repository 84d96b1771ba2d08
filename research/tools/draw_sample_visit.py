"""Draw samples/visit.mp4: an empty room, and then somebody who walks in and looks both ways.

Run it as `python -m research.tools.draw_sample_visit`.
"""

import math

import av
import cv2
import numpy as np

from gaussianface import Verifier
from research.benchmarks.door_figures import with_drawn_body
from research.benchmarks.door_scenes import Place, drawn_room, pasted

PHOTO, CLIP = "samples/two.jpg", "samples/visit.mp4"
WIDTH, HEIGHT, FPS = 480, 320, 12
EMPTY_SECONDS, WALK_SECONDS, SECONDS = 2.5, 0.8, 14


def main() -> None:
    figure = with_drawn_body(np.asarray(cv2.imread(PHOTO)), Verifier.load().detect(PHOTO)[0])
    room = drawn_room(WIDTH, HEIGHT)
    with av.open(CLIP, "w") as container:
        stream = container.add_stream("libx264", FPS, {"crf": "23"})
        stream.width, stream.height = WIDTH, HEIGHT
        for number in range(FPS * SECONDS):
            there = number / FPS - EMPTY_SECONDS - WALK_SECONDS
            place = Place(WIDTH * (0.5 + 0.8 * min(there / WALK_SECONDS, 0)), 140, 40)
            turned = figure(42 * math.sin(1.8 * max(there - 1, 0)))
            pixels = pasted(room, turned, place.swaying(there))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "bgr24")))
        container.mux(stream.encode())


if __name__ == "__main__":
    main()
