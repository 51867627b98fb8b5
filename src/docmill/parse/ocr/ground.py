"""Brings a picture to dark text on even, light paper, since Tesseract uses one threshold a page."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageOps

from docmill.parse.ocr import ink

Grey = NDArray[np.uint8]

DARK_PAPER = 100
LIGHT_SIDE, LIGHT_CELL, LIGHT_STEP = 240, 6, 30
PANEL_SHARE = 0.25
"""Text never inks this much of a page: there are panels, borders or photos."""
MEDIAN_SPAN = 11
STROKES_ACROSS = 50
"""A shape is ground, not a stroke, if fewer of it would fit along the page."""


def plain(picture: Image.Image) -> Image.Image:
    if ink.paper(picture) < DARK_PAPER:
        picture = ImageOps.invert(picture)
    picture = _evenly_lit(picture)
    return _without_panels(picture) if ink.of(picture).mean() > PANEL_SHARE else picture


def _evenly_lit(picture: Image.Image) -> Image.Image:
    """Takes out the shading of a photographed page. A sharp step is printed, and so stays."""
    # The brightest spot of each cell is paper; reducing first smooths out noise.
    light = np.asarray(picture.reduce(max(max(picture.size) // LIGHT_SIDE, 1)))
    for axis in (1, 0):
        cells = range(0, max(light.shape[axis] - LIGHT_CELL, 1), LIGHT_CELL)
        light = np.maximum.reduceat(light, cells, axis)
    step = max(np.abs(np.diff(light.astype(int), axis=axis)).max(initial=0) for axis in (0, 1))
    if min(np.ptp(light), light.min()) < ink.LEAST_CONTRAST or step > LIGHT_STEP:
        return picture
    shade = np.asarray(Image.fromarray(light).resize(picture.size, Image.Resampling.BILINEAR))
    lit = np.minimum(np.asarray(picture), shade) * np.uint16(255) // shade
    return Image.fromarray(lit.astype(np.uint8))


def _without_panels(picture: Image.Image) -> Image.Image:
    """Keeps the strokes that stand out from their own surroundings, darker or lighter."""
    reach = max(max(picture.size) // STROKES_ACROSS // 2, 1)
    pixels = np.asarray(picture)
    light = ~_spread(~_spread(pixels, reach), reach)
    dark = _spread(~_spread(~pixels, reach), reach)
    # Those are the grounds that dark and light strokes would have; the median picks between them.
    size = [max(round(side * MEDIAN_SPAN / (3 * reach)), 1) for side in picture.size]
    sample = picture.resize((size[0], size[1]), Image.Resampling.NEAREST)
    usual = sample.filter(ImageFilter.MedianFilter(MEDIAN_SPAN)).resize(picture.size)
    strokes = np.where(np.asarray(usual) >= light // 2 + dark // 2, light - pixels, pixels - dark)
    # Coloured text is faint in grey, beside black on white.
    return Image.fromarray(strokes).point(lambda depth: max(255 - 2 * depth, 0))


def _spread(pixels: Grey, reach: int) -> Grey:
    """The greatest value within `reach` of each pixel."""
    pixels = pixels.copy()
    for view in (pixels, pixels.T):
        done = 0
        while step := min(done + 1, reach - done):
            view[step:] = np.maximum(view[step:], view[:-step])
            view[:-step] = np.maximum(view[step:], view[:-step])
            done += step
    return pixels
