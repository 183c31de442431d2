"""The weight matrices over training, as a GIF."""

import io
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from bayesieve.estimators.base import Sieve
from bayesieve.io.writing import write_atomically
from bayesieve.report import style
from bayesieve.report.network import weight_frames

FRAME_MS, LAST_MS = 300, 2500  # slow enough to follow, and a pause on the result


def animate_weights(sieve: Sieve, path: str | Path) -> None:
    """Write a GIF in which one member's columns and neurons turn grey as they are pruned."""
    with style.detached():
        figure, show = weight_frames(sieve)
    figure.set_dpi(130)
    title = figure.suptitle("", fontsize=style.FONT_SIZE)
    steps, canvas, frames = style.plots_of(sieve).trace.steps, FigureCanvasAgg(figure), []
    for frame, step in enumerate(steps):
        show(frame)
        title.set_text(f"Step {step:,} of {steps[-1]:,}")
        canvas.draw()  # type: ignore[no-untyped-call]
        figure.set_layout_engine("none")  # the first frame's layout serves all
        frames.append(Image.fromarray(np.array(canvas.buffer_rgba())[..., :3]))  # type: ignore[no-untyped-call]
    data, durations = io.BytesIO(), [FRAME_MS] * (len(frames) - 1) + [LAST_MS]
    frames[0].save(data, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    write_atomically(path, data.getvalue())
