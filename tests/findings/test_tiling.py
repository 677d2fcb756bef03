import numpy as np
import shapely
from hypothesis import given
from hypothesis import strategies as st

from gastropath.findings.peaks import peaks
from gastropath.models.tile_plan import plan_tiles
from gastropath.slides import Window

_DISCS = st.tuples(st.integers(0, 1500), st.integers(0, 1500), st.integers(20, 500))


@given(st.lists(_DISCS, min_size=1, max_size=4), st.sampled_from([128, 400, 1200]))
def test_tiles_cover_the_region_once(discs, side):
    region = shapely.union_all([shapely.Point(x, y).buffer(radius) for x, y, radius in discs])
    whole = Window.around(region, 1.25, 32)
    covered = np.zeros((whole.height, whole.width), int)
    for tile in plan_tiles(region, 1.25, 64, side):
        covered[tile.core.within(whole)] += 1
        assert tile.core.width * tile.core.height <= side**2
        assert tile.core.clipped(tile.shown) == tile.core
    assert covered.max() == 1
    assert covered[whole.mask(region.buffer(-8)) > 0].all()  # it is sampled every 10 px


def test_a_flat_topped_peak_is_one_cell():
    heat = np.zeros((30, 30), np.float32)
    heat[5:7, 5:7] = heat[20, 12] = 0.9
    heat[12, 25] = 0.2
    found = peaks(heat, 0.5)
    assert len(found) == 2
    assert np.abs(found - [(5, 5), (12, 20)]).max() <= 1
