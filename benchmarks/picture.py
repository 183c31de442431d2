"""Draw the README's picture: `python benchmarks/picture.py`."""

from pathlib import Path

from PIL import Image

from bayesieve import SieveRegressor, report
from bayesieve.studies import simulate

if __name__ == "__main__":
    data = simulate("friedman", 1, 1000)
    sieve, images = SieveRegressor(0.05, random_state=0).fit(data.X, data.y), []
    for figure in (report.plot_evidence(sieve).figure, report.plot_effects(sieve)[0].figure):
        figure.set(dpi=130, figheight=3.4)
        figure.canvas.draw()
        images.append(Image.frombuffer("RGBA", figure.canvas.get_width_height(), figure.canvas.buffer_rgba()))
    picture = Image.new("RGB", (images[0].width + images[1].width + 40, images[0].height), "white")
    picture.paste(images[0])
    picture.paste(images[1], (images[0].width + 40, 0))
    picture.quantize(64).save(Path(__file__).parents[1] / "docs" / "friedman.png", optimize=True)
