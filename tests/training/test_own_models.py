"""`train` and `evaluate` from end to end, on pieces of the drawn samples."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import shapely
from PIL import Image
from typer.testing import CliRunner

import gastropath
from builders import area
from gastropath import GastropathError
from gastropath.cases.analysis import find_objects
from gastropath.cases.entries import Entries, with_entries
from gastropath.cli import app
from gastropath.findings.plan import Plan
from gastropath.lab_settings import Settings
from gastropath.models.manifest import SHIPPED, read_manifest
from gastropath.models.model import Model
from gastropath.objects import PathObject
from gastropath.objects.geojson import to_geojson
from gastropath.objects.vocabulary import Role, by_role
from gastropath.progress import quiet
from gastropath.resources import bundled
from gastropath.scoring.assess import assess
from gastropath.scoring.case import Case
from gastropath.scoring.sign_off import sign_off
from gastropath.sections.facts import CaseFacts
from gastropath.sections.slide import CaseSlide
from gastropath.slides import Window, open_slide
from gastropath.slides.files import picture_slide
from gastropath.storage.tables import to_csv

torch = pytest.importorskip("torch", reason="the `train` extra is not installed")
timm = pytest.importorskip("timm", reason="the `train` extra is not installed")

TILES = gastropath.Reading(mpp=1, patient_pattern=r"^(p\d+)_")
ALONE = gastropath.Reading(mpp=0.5, independent=True)
TINY = gastropath.Method("test_resnet", steps=60)


def piece(n=0):
    with open_slide(bundled("sample_projects") / "metaplasia" / "slide.tif") as sample:
        return sample.read(Window(4500 + 60 * n, 800, 640, 512, 1))


@pytest.fixture(scope="module", autouse=True)
def no_download_and_short_runs():
    def untrained(name, *_, create=timm.create_model, **more):
        """Random weights give usable features only once the batch statistics fit them."""
        network = create(name, **more)
        torch.optim.swa_utils.update_bn([torch.randn(8, 3, 8, 8).repeat(1, 1, 8, 8)], network)
        return network

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(timm, "create_model", untrained)
        patch.setattr("gastropath.training.export._CALIBRATION_BATCHES", 1)
        patch.setattr("gastropath.training.loop._WARM_UP_STEPS", 1)
        yield


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """Four patients, on whose slides a little of everything is drawn."""
    folder = tmp_path_factory.mktemp("Fälle")
    drawn = [
        area(20 + 75 * n, y, 60, 60, name)
        for n in range(8)
        for y, name in ((20, "Gland"), (100, "Gland: IM"))
    ]
    drawn += [area(0, 200, 300, 300, "Tumor"), area(330, 200, 300, 300, "Lymphoid tissue")]
    drawn += [
        PathObject(shapely.MultiPoint([(40 + 75 * n, y) for n in range(8)]), "annotation", name)
        for y, name in ((130, "Goblet cell"), (250, "Lymphocyte"), (300, "Other nucleus"))
    ]
    for n in range(4):
        Image.fromarray(piece(n)).save(folder / f"{n}.png", compress_level=1)
        (folder / f"{n}.geojson").write_bytes(to_geojson(drawn))
    rows = [(f"<b>{n}", f"{n}.png", 0.5) for n in range(4)]
    (folder / "cases.csv").write_bytes(to_csv(["Case", "Slide", "mpp"], rows))
    return folder / "cases.csv"


@pytest.fixture(scope="module")
def tiles(tmp_path_factory):
    """Eight patients. One class is smooth, and the other chequered."""
    folder, rng = tmp_path_factory.mktemp("tiles"), np.random.default_rng(0)
    board = np.kron(np.indices((8, 8)).sum(0) % 2, np.ones((8, 8)))[..., None]
    for name, depth in (("Normal glands", 0), ("Tumour", 150)):
        (folder / name).mkdir()
        for n in range(24):
            pixels = (230, 170, 220) - depth * board - rng.integers(15, size=(64, 64, 3))
            Image.fromarray(pixels.astype(np.uint8)).save(folder / name / f"p{n % 8}_{n}.png")
    return folder


@pytest.fixture(scope="module")
def classifier(tiles, tmp_path_factory):
    torch.manual_seed(0)
    out = tmp_path_factory.mktemp("models") / "ours"
    return out, gastropath.train(tiles, out, task="lesions", method=TINY, reading=TILES)


@pytest.mark.parametrize("task", ["glands", "metaplasia", "til", "lesions"])
def test_each_step_is_adapted_into_a_folder_that_can_be_selected(task, cases, tmp_path):
    arguments = ["train", cases, "--task", task, "--steps", 2, "--hold-out", "<B>3"]
    done = CliRunner().invoke(app, [*map(str, arguments), "--out", str(out := tmp_path / "new")])
    assert done.exit_code == 0, done.exception
    assert "Device: cpu" in done.output
    result = json.loads((out / "result.json").read_bytes())
    assert (result["patients"], list(result["models"])) == (["<b>3"], ["new", "current"])
    assert "&lt;b&gt;3" in (out / "report.html").read_text(encoding="utf-8")
    own, shipped = Plan.of(task, [out]).by_step[task].manifest, read_manifest(SHIPPED / task)
    assert (own.version, len(own.patients), own.settings) == ("new", 6, shipped.settings)
    assert own.sha256["weights.safetensors"] != shipped.sha256["weights.safetensors"]


def test_a_model_that_is_no_better_is_not_offered(cases, tmp_path, monkeypatch):
    def unchanged(subject, lesson):
        names = ("model.int8.onnx", "weights.safetensors")
        files = {name: (lesson.current.folder / name).read_bytes() for name in names}
        lesson.manifest.save(lesson.folder, files)

    monkeypatch.setattr("gastropath.training.train.adapt", unchanged)
    arguments = ["train", str(cases), "--task", "lesions", "--out", str(tmp_path / "new")]
    done = CliRunner().invoke(app, arguments)
    assert "no better than the current model" in done.output
    assert "--model" not in done.output


def test_a_tile_classifier_learns_and_is_compared_with_the_shipped_model(classifier):
    folder, result = classifier
    groups, classes = result.sections
    assert [scores.model for scores in groups.models] == ["new", "current"]
    assert (classes.classes, len(result.patients)) == (["NG", "Tumor"], 2)
    assert read_manifest(folder).figures["Accuracy"] > 0.9


def test_a_tile_classifier_maps_a_slide_alike_in_onnx_and_torch(classifier, monkeypatch):
    monkeypatch.setattr("gastropath.models.gpu.find_device", lambda name: torch.device("cpu"))
    maps = [Model(classifier[0], device).load()(piece()[:32, :160]) for device in ("cpu", "cuda")]
    assert maps[0].shape == (2, 1, 5)
    np.testing.assert_allclose(*maps, atol=0.02)


def test_each_gland_takes_the_call_of_its_fields(classifier, tiles, tmp_path):
    from gastropath.findings.goblet_calls import assess_glands
    from gastropath.models.scan import Scan

    folder = shutil.copytree(classifier[0], tmp_path / "im")
    changes = {"task": "metaplasia", "classes": ["Not IM", "IM"]}
    read_manifest(folder).model_copy(update=changes).save(folder)
    halves = (np.tile(Image.open(next(d.iterdir())), (6, 6, 1)) for d in sorted(tiles.iterdir()))
    scan = Scan(picture_slide(np.hstack(list(halves)), 1), Model(folder))
    called = assess_glands(scan, [area(x, 150, 60, 60) for x in (100, 550)], [])
    assert [gland.classification for gland in called] == ["Gland", "Gland: IM"]


def test_a_metaplasia_classifier_trains_on_fields_of_labelled_glands(cases, tmp_path):
    method = replace(TINY, steps=2, field_px=64)
    result = gastropath.train(cases, tmp_path / "im", task="metaplasia", method=method)
    assert [np.sum(scores.confusion) for scores in result.sections[0].models] == [16, 16]


def test_other_classes_train_and_evaluate_but_cannot_stand_in_for_lesions(tiles, tmp_path):
    method = replace(TINY, steps=2, classes={"Smooth": ["NG"], "Rough": ["tumour"]})
    out, held = tmp_path / "own", ["p0", "p1"]
    gastropath.train(tiles, out, task="lesions", method=method, reading=TILES, hold_out=held)
    result = gastropath.evaluate(tiles, tmp_path / "r", model=out, reading=TILES, hold_out=held)
    assert result.labels == {"Smooth": 6, "Rough": 6}
    assert "cannot use it" in json.loads((out / "result.json").read_bytes())["caution"]
    with pytest.raises(GastropathError, match="neither a lesion code"):
        Plan.of(folders=[out])
    with pytest.raises(GastropathError, match=r"trained on patient p2, .* both sides"):
        gastropath.evaluate(tiles, tmp_path / "r", model=out, reading=TILES)


def test_an_audits_verdicts_train_a_slide_classifier(classifier, tiles, tmp_path):
    rough, verdicts = np.tile(Image.open(next((tiles / "Tumour").iterdir())), (2, 2, 1)), []
    for n in range(10):
        pixels = piece(n)[::2, ::2].copy()
        pixels[64:192, 64:192] = rough if n % 2 else pixels[64:192, 64:192]
        Image.fromarray(pixels).save(file := tmp_path / f"{n}.png", compress_level=1)
        slides = [{"path": str(file), "mpp": 1}] * (2 if n == 9 else 1)
        said = {"case": f"c{n}", "organ": "stomach", "verdict": "NM"[n % 2], "slides": slides}
        verdicts.append(said | {"reviewer": "R", "time": "2026-01-01T00:00:00Z"})
    (file := tmp_path / "verdicts.json").write_text(json.dumps({"verdicts": verdicts}))
    out = tmp_path / "slides"
    result = gastropath.train(file, out, task="slides", model=classifier[0], hold_out=["c0", "c1"])
    assert (result.trained_on, result.unlabelled) == ({"N": 4, "M": 3}, ["9.png"] * 2)
    assert result.sections[0].models[0].figures["M: AUC"].value == 1
    biopsy, *_ = find_objects(open_slide(tmp_path / "1.png", 1), [], Plan.of("lesions", [out]))
    chances = [biopsy.measurements[f"Slide class: {name}"] for name in "MN"]
    assert sum(chances) == pytest.approx(1, abs=0.01)


def test_a_sign_off_makes_labels_until_the_case_is_edited(tmp_path):
    Image.fromarray(piece()).save(file := tmp_path / "a.png")
    objects = find_objects(open_slide(file, 0.5), [], Plan.of("glands"))
    unsigned = Case.of([CaseSlide("a", 0.5, objects)], CaseFacts(case="B-1"))
    diagnosed = with_entries(unsigned, Entries(diagnoses=["Normal mucosa"]), Settings())
    case = sign_off(assess(diagnosed), "Reviewer").case
    options = {"task": "glands", "reading": gastropath.Reading(mpp=0.5)}
    (tmp_path / "a.geojson").write_bytes(to_geojson(case.slides[0].objects))
    result = gastropath.evaluate(file, tmp_path / "out", **options)
    assert result.patients == ["B-1"]
    assert result.sections[0].models[0].figures["Object F1"].value > 0.8
    (tmp_path / "a.geojson").write_bytes(to_geojson(case.slides[0].objects[:-1]))
    with pytest.raises(GastropathError, match="No labels for glands"):
        gastropath.evaluate(file, tmp_path / "out", **options)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"reading": gastropath.Reading(mpp=1)}, "patient of .* is not known"),
        ({"reading": replace(TILES, mpp=None)}, "pixel size"),
        ({"reading": replace(TILES, patient_pattern="^p")}, "too few patients"),
        ({"reading": replace(TILES, patient_pattern="(")}, "no regular expression"),
        ({"method": replace(TINY, classes={"All": ["NG", "Tumor"]})}, "single class"),
        ({"hold_out": [f"p{n}" for n in range(6)]}, "too few labels"),
        ({"method": replace(TINY, classes={"A": ["NG"], "B": ["NG"]})}, "in A and in B"),
        ({"method": replace(TINY, classes={"A": ["NG"], "B": ["Tumr"]})}, "of the class B"),
        ({"hold_out": ["nobody"]}, "No labels are of patient nobody"),
        ({"method": replace(TINY, backbone="no_such_net")}, "cannot be used"),
        ({"method": None, "task": "glands"}, "Class folders cannot"),
        ({"task": "fitness"}, "no task “fitness”"),
        ({"model": SHIPPED / "til"}, "a model for til"),
    ],
)
def test_labels_that_cannot_teach_are_refused_and_nothing_is_left(changes, cause, tiles, tmp_path):
    options = {"task": "lesions", "method": TINY, "reading": TILES} | changes
    with pytest.raises(GastropathError, match=cause):
        gastropath.train(tiles, tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())


def test_a_patient_or_a_picture_on_both_sides_is_refused(tiles, tmp_path):
    options = {"task": "lesions", "method": TINY, "reading": TILES, "test": tmp_path / "test"}
    (folder := tmp_path / "test" / "Tumour").mkdir(parents=True)
    copy = shutil.copy(tiles / "Tumour" / "p0_0.png", folder / "p99_0.png")
    with pytest.raises(GastropathError, match="same picture, on both sides"):
        gastropath.train(tiles, tmp_path / "out", **options)
    copy.rename(folder / "p3_0.png")
    with pytest.raises(GastropathError, match="Patient p3 is on both sides"):
        gastropath.train(tiles, tmp_path / "out", **options)


def test_a_trained_picture_is_known_under_another_number(classifier, tiles, tmp_path):
    unnumbered = gastropath.Reading(mpp=1, independent=True)
    with pytest.raises(GastropathError, match="was trained on"):
        gastropath.evaluate(tiles, tmp_path, model=classifier[0], reading=unnumbered)


def test_labels_that_a_model_has_no_class_for_are_named(tiles, tmp_path):
    for folder, name in (("Normal glands", "NG"), ("Tumour", "Stroma")):
        (tmp_path / "t" / name).mkdir(parents=True)
        shutil.copy(tiles / folder / "p0_0.png", tmp_path / "t" / name)
    result = gastropath.evaluate(tmp_path / "t", tmp_path / "r", task="lesions", reading=TILES)
    assert result.sections[0].not_judged == ["Stroma"]
    assert "classes: Stroma" in (tmp_path / "r" / "report.html").read_text(encoding="utf-8")


def test_a_full_disk_leaves_no_folder(tiles, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("gastropath.storage.files._write_through", full)
    method = replace(TINY, steps=1)
    with pytest.raises(GastropathError, match="No space left"):
        gastropath.train(tiles, tmp_path / "out", task="lesions", method=method, reading=TILES)
    assert not list(tmp_path.iterdir())


def drawn_on_a_piece(folder, objects):
    Image.fromarray(piece()).save(file := folder / "a.png", compress_level=1)
    (folder / "a.geojson").write_bytes(to_geojson(objects))
    return file, folder / "out"


def test_a_labelled_gland_counts_once_although_the_model_parts_it(tmp_path, monkeypatch):
    def halves(gland, *_):
        x, y, right, bottom = gland.geometry.bounds
        boxes = shapely.box([x, x + 10], y, [x + 10, right], bottom)
        return [replace(gland, geometry=box) for box in boxes]

    monkeypatch.setattr("gastropath.findings.goblet_calls._parted", halves)
    given = drawn_on_a_piece(tmp_path, [area(20, 20, 60, 60, "Gland")])
    result = gastropath.evaluate(*given, task="metaplasia", reading=ALONE)
    assert (np.sum(result.sections[0].models[0].confusion), result.patients) == (1, ["a.png"])


def test_glands_cut_by_the_edge_of_a_checked_area_are_not_missed(tmp_path):
    found = find_objects(picture_slide(piece(), 0.5), [], Plan.of("glands"))
    given = drawn_on_a_piece(tmp_path, [*found, area(100, 60, 380, 330, "Checked")])
    result = gastropath.evaluate(*given, task="glands", reading=ALONE)
    assert result.sections[0].models[0].figures["Object F1"].value == 1


@pytest.mark.parametrize("task", ["glands", "metaplasia", "til"])
def test_large_held_out_slides_are_tested_in_part(task, cases, monkeypatch):
    from gastropath.training import train
    from gastropath.training.evaluation.comparison import compare
    from gastropath.training.lab.reader import Goal, read_examples
    from gastropath.training.subjects import SUBJECTS

    monkeypatch.setattr(train, "_TESTED_SQUARE_UM", 40)
    whole = read_examples(cases, Goal(SUBJECTS[task]), ALONE, quiet)[0][:1]
    part = train._sample(whole, train._mm2(whole[0]) / 2)
    models = {"shipped": Model(SHIPPED / task)}
    results = (compare(models, SUBJECTS[task], held, quiet)[0] for held in (part, whole))
    some, all_ = (np.sum(result.sections[0].models[0].confusion) for result in results)
    assert 0.2 * all_ < some < 0.8 * all_


def test_pale_pictures_are_also_taught_in_an_ordinary_stain():
    from gastropath.training.adaptation import _in_usual_stain

    pale = (255 * (piece() / 255) ** 0.3).round().astype(np.uint8)
    (restored,), (usual,) = _in_usual_stain([pale]), _in_usual_stain([piece()])
    assert np.abs(restored.astype(int) - usual).mean() < 4


def test_every_shipped_model_and_every_task_has_a_subject():
    from gastropath.training import TASK_TITLES
    from gastropath.training.subjects import SUBJECTS

    assert set(SUBJECTS) == {*TASK_TITLES, *(folder.name for folder in SHIPPED.iterdir())}


def test_a_model_is_never_replaced(classifier, tiles):
    with pytest.raises(GastropathError, match="replaces nothing"):
        gastropath.train(tiles, classifier[0], task="lesions", method=TINY, reading=TILES)
    with pytest.raises(GastropathError, match="another command"):
        gastropath.evaluate(tiles, classifier[0], task="lesions", reading=TILES)


def test_reference_figures_leave_the_shipped_manifest_alone(tmp_path, monkeypatch):
    from gastropath.training.subjects import SUBJECTS

    monkeypatch.setattr(SUBJECTS["til"], "card_figures", lambda model, data: {"Some F1": 0.12345})
    result = gastropath.evaluate_reference(tmp_path, tmp_path / "out", task="til")
    assert result.reference == {"til": {"Some F1": 0.123}}
    assert "Some F1" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert "Some F1" not in read_manifest(SHIPPED / "til").figures


def test_the_gpu_path_finds_the_same_glands_and_is_recorded(monkeypatch):
    monkeypatch.setattr("gastropath.models.gpu.find_device", lambda name: torch.device("cpu"))
    slide = picture_slide(piece(), 0.5)
    plans = [Plan.of("glands", device=device) for device in ("cpu", "mps")]
    usual, by_torch = (find_objects(slide, [], plan) for plan in plans)
    areas = [sum(g.geometry.area for g in by_role(o)[Role.GLAND]) for o in (usual, by_torch)]
    assert areas[0] > 0
    assert areas[1] == pytest.approx(areas[0], rel=0.1)
    assert by_torch[0].metadata["gastropath.model.glands"].endswith(" on mps")


def test_batch_norm_is_given_no_channels_last_on_apples_gpu(monkeypatch):
    from gastropath.training.loop import Steady

    monkeypatch.setattr(torch.Tensor, "is_mps", True)
    layers = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3), torch.nn.BatchNorm2d(4))
    last = {"memory_format": torch.channels_last}
    assert Steady(layers).to(**last)(torch.rand(2, 3, 8, 8).to(**last)).is_contiguous()


@pytest.mark.parametrize("device", ["cuda", "mps"])
def test_an_absent_device_is_refused(device, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.get_device_module(device), "is_available", lambda: False)
    Image.fromarray(piece()).save(file := tmp_path / "a.png")
    with pytest.raises(GastropathError, match=f"{device} is not available"):
        gastropath.analyze(file, tmp_path / "out", mpp=0.5, device=device)
