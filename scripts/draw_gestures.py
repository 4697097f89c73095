"""Draw docs/img/gestures.png: `.venv/bin/python scripts/draw_gestures.py`."""

from pathlib import Path

import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from gesture_hri.simulation.hand import PosedHand, render

GESTURES = {
    "palm": "stop; hold to take control",
    "thumb_up": "forward",
    "thumb_down": "backward",
    "point": "stop, or steer",
    "thumb_left": "turn left",
    "thumb_right": "turn right",
    "fist": "stop; free to map",
    "victory": "stop; free to map",
}
NOTE = "As you see yourself in a mirror. Either hand works."
IMAGE_SIZE, CAPTION_HEIGHT, GAP, COLUMN_COUNT = 250, 62, 8, 4
BACKGROUND_COLOR, TEXT_COLOR = (36, 42, 52), (200, 208, 218)


def load_font(size: int, weight: str = "normal") -> ImageFont.FreeTypeFont:
    properties = font_manager.FontProperties(family="DejaVu Sans", weight=weight)
    return ImageFont.truetype(str(font_manager.findfont(properties)), size)


def draw_card(label: str, command: str) -> Image.Image:
    # Mirrored, so that thumb_left points to the reader's left.
    frame = render([PosedHand(label, y=0.53, size=0.66)], IMAGE_SIZE, IMAGE_SIZE)[:, ::-1, ::-1]
    image = Image.new("RGB", (IMAGE_SIZE, IMAGE_SIZE + CAPTION_HEIGHT), BACKGROUND_COLOR)
    image.paste(Image.fromarray(np.ascontiguousarray(frame)))
    draw = ImageDraw.Draw(image)
    draw.text((IMAGE_SIZE / 2, IMAGE_SIZE + 20), label, "white", load_font(20, "bold"), "mm")
    draw.text((IMAGE_SIZE / 2, IMAGE_SIZE + 44), command, TEXT_COLOR, load_font(16), "mm")
    return image


def main() -> None:
    column_width, row_height = IMAGE_SIZE + GAP, IMAGE_SIZE + CAPTION_HEIGHT + GAP
    sheet = Image.new(
        "RGB", (COLUMN_COUNT * column_width + GAP, 2 * row_height + GAP + 30), BACKGROUND_COLOR
    )
    for index, gesture in enumerate(GESTURES.items()):
        row, column = divmod(index, COLUMN_COUNT)
        sheet.paste(draw_card(*gesture), (GAP + column * column_width, GAP + row * row_height))
    ImageDraw.Draw(sheet).text(
        (sheet.width / 2, sheet.height - 20), NOTE, TEXT_COLOR, load_font(15), "mm"
    )
    sheet.save(Path(__file__).parents[1] / "docs" / "img" / "gestures.png", optimize=True)


if __name__ == "__main__":
    main()
