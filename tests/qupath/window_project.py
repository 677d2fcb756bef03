"""A project of three cases that nobody has worked on, cut from the drawn sample slides."""

import tifffile

from gastropath.qupath.projects import PROJECT_FILE, create_project
from gastropath.resources import bundled
from gastropath.slides import Window, open_slide

PARTS = {
    "B27-0412 antrum.tif": ("metaplasia", Window(0, 0, 7168, 2304, 1)),
    "B27-0412 corpus.tif": ("metaplasia", Window(0, 2304, 7168, 2304, 1)),
    "B27-0413 corpus.tif": ("metaplasia", Window(3584, 2304, 3584, 2304, 1)),
    "B27-0414 antrum.tif": ("carcinoma", Window(0, 0, 3584, 2304, 1)),
}


def make_project(folder):
    """Gives its file. The images have no metadata, so only their names tell the cases."""
    folder.mkdir(parents=True)
    for name, (sample, part) in PARTS.items():
        with open_slide(bundled("sample_projects") / sample / "slide.tif") as slide:
            pixels = slide.read(part)
        with tifffile.TiffWriter(folder / name) as file:
            for step in (1, 4):
                file.write(
                    pixels[::step, ::step],
                    tile=(256, 256),
                    compression="zlib",
                    metadata=None,
                    subfiletype=int(step > 1),
                    resolution=(2e4 / step, 2e4 / step),
                    resolutionunit="CENTIMETER",
                )
    create_project(folder / "project", [(folder / name, {}, []) for name in PARTS])
    return folder / "project" / PROJECT_FILE
