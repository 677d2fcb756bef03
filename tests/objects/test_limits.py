"""Files that would exhaust a computer are refused, under a cap on memory and processor time."""

import gzip
import json

import numpy as np
import pytest
import shapely

from abuse import refusals
from gastropath.objects import PathObject
from gastropath.objects.asap import to_asap
from gastropath.objects.files import read_objects


def polygon(*rings):
    return json.dumps({"type": "Polygon", "coordinates": [np.asarray(r).tolist() for r in rings]})


def svg(content):
    selector = {"type": "SvgSelector", "value": f"<svg>{content}</svg>"}
    return json.dumps({"type": "Annotation", "target": {"selector": selector}})


def comb(teeth):
    """Valid, but the box of each edge overlaps that of every other."""
    x = np.arange(teeth)
    return np.vstack([np.c_[x + x % 2 * teeth, x % 2 * teeth], [[3 * teeth, teeth], [teeth, -5]]])


def test_abuse_is_refused_quickly(tmp_path):
    scribble = np.random.default_rng(0).uniform(0, 10_000, (50_000, 2)).round()
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    uses = "".join(f'<g id="g{n + 1}">' + f'<use href="#g{n}"/>' * 9 + "</g>" for n in range(12))
    bars = "".join(f"M0 {n * 4}h999v2h-999zM{n * 4} 0v999h2v-999z" for n in range(240))
    holes = [[[x, 4], [x + 1, 4], [x, 5]] for x in range(9, 22_000, 2)]
    root = "<ASAP_Annotations>{}</ASAP_Annotations>".format
    cases = {
        "spaces.json.gz": (gzip.compress(b" " * 10**7) * 900, "over 1000 MB"),
        "lists.json.gz": (gzip.compress(b"[]," * 10**6) * 300, "20 million vertices"),
        "numbers.json.gz": (gzip.compress(b"1," * 10**6) * 400, "20 million vertices"),
        "tags.xml.gz": (gzip.compress(b"<a/>" * 10**6) * 200, "20 million vertices"),
        "deep.json": ("[" * 10**6, "nested too deeply"),
        "deep.xml": (root("<a>" * 10**6), "nested too deeply"),
        "laughs.xml": (f'<!DOCTYPE a [<!ENTITY e0 "a">{entities}]>' + root("&e10;"), "DTD"),
        "defaults.xml": (
            f'<!DOCTYPE a [<!ATTLIST a b CDATA "{"c" * 10**6}">]>' + root("<a/>" * 10**6),
            "DTD",
        ),
        "external.xml": ('<!DOCTYPE a [<!ENTITY e SYSTEM "deep.xml">]>' + root("&e;"), "DTD"),
        "far.json": (polygon([[0, 0], [1e300, 0], [0, 1e300]]), "not a position"),
        "short-scribble.json": (polygon(scribble[:490]), "tangle"),
        "scribble.json": (polygon(scribble), "tangle"),
        "comb.json": (polygon(comb(50_000)), "tangle"),
        "holes.json": (polygon([[0, 0], [2e5, 9], [2e5, 0], [0, 9]], *holes), "too many holes"),
        "references.json": (svg(f'<rect id="g0" width="1" height="1"/>{uses}'), "refers to"),
        "lattice.json": (svg(f'<path d="{bars}"/>'), "tangle"),
        "curves.json": (svg(f'<path d="M0 0{"t1 1" * 9000}"/>'), "too large"),
    }
    assert refusals(read_objects, cases, tmp_path) == {}


@pytest.mark.parametrize("name", ["a.geojson", "a.xml"])
def test_intricate_real_outlines_are_no_tangle(tmp_path, name):
    """A wand's staircase round many lumina, and a freehand line that loops over itself."""
    rng, turn = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 3000, endpoint=False)
    x, y = np.nonzero(rng.random((50, 50)) < 0.7)
    wand = shapely.union_all(shapely.box(x, y, x + 1, y + 1))
    loops = (
        np.c_[np.cos(turn), np.sin(turn)] * 900 + np.c_[np.cos(turn * 500), np.sin(turn * 500)] * 9
    )
    shapes = [wand, shapely.Polygon(loops.round(2))]
    features = f"[{','.join(shapely.to_geojson(shapes))}]".encode()
    asap = to_asap([PathObject(shape) for shape in shapes])
    (tmp_path / name).write_bytes(asap if name == "a.xml" else features)
    *pieces, circle = read_objects(tmp_path / name)
    assert sum(piece.geometry.area for piece in pieces) == pytest.approx(wand.area)
    assert circle.geometry.area == pytest.approx(np.pi * 900**2, rel=0.03)
