"""Time what QuPath adds to `analyze` on a slide, and the Report script. Set PAQUO_QUPATH_DIR.

A script is timed inside QuPath, on its first run and once QuPath is warm, and with Java's start-up.
"""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import GASTROPATH, cost_of

import gastropath
from gastropath.objects.files import read_objects
from gastropath.qupath.application import find_qupath
from gastropath.qupath.projects import PROJECT_FILE, create_project

TIMED = """
def file = new File(args[0])
(1 + args[1].toInteger()).times {
    setBatchProjectAndImage(getProject(), getProject().imageList[0].readImageData())
    getCurrentServer()
    def variables = [args: args.drop(2), 'qupath.script.file': file.path]
    variables['qupath.script.batchSave'] = false
    def start = System.nanoTime()
    new GroovyShell(getClass().classLoader, new Binding(variables)).evaluate(file.getText('UTF-8'))
    println "seconds=${(System.nanoTime() - start) / 1e9}"
}
"""


def qupath(script: Path, project: Path, *args: object) -> list[str]:
    pattern = "Contents/MacOS/QuPath*" if sys.platform == "darwin" else "bin/QuPath"
    command = [min(find_qupath().folder.glob(pattern)), "script", script, "-p", project]
    return [*map(str, command), *(f"--args={argument}" for argument in args)]


def script_seconds(script: Path, project: Path, args: list[str], repeats: int) -> dict[str, float]:
    timed = script.with_name("timed.groovy")
    timed.write_text(TIMED, encoding="utf-8")
    output = subprocess.check_output(qupath(timed, project, script, repeats, *args), text=True)
    if len(times := [float(s) for s in re.findall(r"seconds=([\d.]+)", output)]) <= repeats:
        sys.exit(output)
    return {
        "first run": times[0],
        "warm": statistics.median(times[1:]),
        "with start-up": cost_of(qupath(script, project, *args), repeats).seconds,
    }


def main(slide: Path, annotations: Path | None, only: str | None, repeats: int) -> None:
    steps = ["--only", only] if only else []
    with tempfile.TemporaryDirectory() as scratch:
        out, project = Path(scratch, "out"), Path(scratch, "project", PROJECT_FILE)
        analyze = [*GASTROPATH, "analyze", slide, "--out", out, *steps]
        analyze += ["--annotations", annotations] if annotations else []
        alone = cost_of(analyze, repeats).seconds
        print(f"analyze: {alone:.2f} s")
        create_project(
            project.parent, [(slide, {}, read_objects(annotations) if annotations else [])]
        )
        (scripts,) = gastropath.install(project=project)
        args = [f"only={only}"] if only else []
        for how, seconds in script_seconds(
            scripts / "2_Analyse.groovy", project, args, repeats
        ).items():
            print(f"Analyse script, {how}: adds {seconds - alone:.2f} s")
        command = [*GASTROPATH, "project", "--out", out, *steps]
        print(f"project: adds {cost_of([*command, project], repeats).seconds - alone:.2f} s")
        written = shutil.copytree(project.parent, Path(scratch, "written")) / PROJECT_FILE
        seconds = cost_of([*command, written, "--write"], 1).seconds
        print(f"project --write: adds {seconds - alone:.2f} s")
        for how, seconds in script_seconds(
            scripts / "4_Report.groovy", written, [], repeats
        ).items():
            print(f"Report script, {how}: {seconds:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slide", type=Path)
    parser.add_argument("--annotations", type=Path)
    parser.add_argument("--only")
    parser.add_argument("--repeats", type=int, default=3)
    main(**vars(parser.parse_args()))
