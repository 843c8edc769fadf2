"""Cartoon faces that stand in for a study's images, each labelled as a placeholder."""

import random
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

_SIDE = 512
_SKINS = ("#f6d7c3", "#eabf9f", "#d39b74", "#a86f4c", "#7a4b2f", "#59351f")
_HAIRS = ("#20160f", "#4a2f1b", "#8a5a2b", "#c9a15a", "#9b9b9b", "#a8431f")


def draw_face(seed: str) -> Image.Image:
    """The same seed gives the same face."""
    rng = random.Random(seed)
    # Drawn at twice the size and reduced, since Pillow's shapes have no smoothing.
    image = Image.new("RGB", (2 * _SIDE, 2 * _SIDE), f"hsl({rng.randrange(360)}, 25%, 78%)")
    pen = ImageDraw.Draw(image)

    def oval(x: float, y: float, across: float, down: float, colour: str) -> None:
        pen.ellipse((x - across, y - down, x + across, y + down), colour)

    skin, hair = rng.choice(_SKINS), rng.choice(_HAIRS)
    across, down = rng.uniform(215, 265), rng.uniform(275, 315)
    oval(512, 1040, 400, 250, f"hsl({rng.randrange(360)}, 35%, 42%)")
    oval(512, 420, across + 35, down + rng.uniform(0, 50), hair)
    oval(512, 500, across, down, skin)
    apart, level = rng.uniform(85, 115), rng.uniform(430, 470)
    iris = f"hsl({rng.uniform(20, 220):.0f}, 45%, 32%)"
    for x in (512 - apart, 512 + apart):
        oval(x, level, 46, 28, "white")
        oval(x, level, 23, 23, iris)
        oval(x, level, 10, 10, "black")
        pen.arc((x - 60, level - 75, x + 60, level - 5), 215, 325, hair, 14)
    pen.arc((477, 530, 547, 595), 20, 160, "#3d2415", 8)
    smile = rng.uniform(70, 115)
    pen.arc((512 - smile, rng.uniform(570, 630), 512 + smile, 700), 20, 160, "#8c2f39", 16)
    pen.rectangle((0, 924, 1024, 1024), "#222")
    pen.text((512, 974), "PLACEHOLDER DRAWING", "white", ImageFont.load_default(56), anchor="mm")
    return image.reduce(2)


def write_faces(folder: Path, groups: dict[str, int]) -> None:
    for group, count in groups.items():
        (folder / group).mkdir(parents=True)
        for number in range(count):
            name = f"{group}/{number:03}.jpg"
            draw_face(name).save(folder / name, quality=90)
