"""Fonts for the PDF, whose renderer prints a blank or a box for a letter that it has none for."""

import base64
import re
import unicodedata
from pathlib import Path

import font_roboto
import numpy as np
import plutoprint

_BEYOND_FALLBACK_FONT = re.compile(r"[^\x00-\u017f–“”]")
_NO_LETTER = "\u0378"
_PROBE_SIDE = 40
_MOST_PROBED = 500
_SPELT_OUT = (
    ".sheet:first-child::before { display: block; font-size: 7.5pt; content: 'Letters for which "
    "this computer has no font are printed as numbers in brackets. The HTML report has them.' }"
)


def printable(html: str) -> tuple[str, str]:
    """The page with letters that have no font spelt out, and the style to print it with."""
    fonts = _fallback_font()
    if not (missing := _without_font(html, fonts)):
        return html, fonts
    spelt = {ord(letter): f"[U+{ord(letter):04X}]" for letter in missing}
    return html.translate(spelt), fonts + _SPELT_OUT


def _fallback_font() -> str:
    """Without it, a computer that has no fonts would print pages with no text.

    It is inlined, since loading a file URL would start the renderer's network library.
    """
    faces = []
    for weight, name in (("normal", "Roboto"), ("bold", "RobotoBold")):
        data = base64.b64encode(Path(font_roboto.font_files[name]).read_bytes()).decode()
        source = f'url("data:font/ttf;base64,{data}")'
        faces.append(
            f"@font-face {{ font-family: Fallback; font-weight: {weight}; src: {source} }}"
        )
    return "".join(faces)


def _without_font(html: str, fonts: str) -> list[str]:
    """The visible characters that are drawn as nothing, or as an unassigned one is."""
    rare = set(_BEYOND_FALLBACK_FONT.findall(html))
    letters = sorted(c for c in rare if unicodedata.category(c)[0] in "LNPS")
    batches = (letters[n : n + _MOST_PROBED] for n in range(0, len(letters), _MOST_PROBED))
    return [letter for batch in batches for letter in _undrawn(batch, fonts)]


def _undrawn(letters: list[str], fonts: str) -> list[str]:
    style = f"* {{ margin: 0 }} p {{ height: {_PROBE_SIDE}px; font: 16px/2 Fallback }}"
    lines = [f"<p>{letter}</p>" for letter in (_NO_LETTER, *letters)]
    book = plutoprint.Book(media=plutoprint.MEDIA_TYPE_SCREEN)
    book.load_html("".join(lines), user_style=fonts + style)
    canvas = plutoprint.ImageCanvas(_PROBE_SIDE, _PROBE_SIDE * len(lines))
    book.render_document(canvas)
    box, *inks = np.frombuffer(canvas.get_data(), np.uint8).reshape(len(lines), -1)
    return [c for c, ink in zip(letters, inks, strict=True) if not ink.any() or (ink == box).all()]
