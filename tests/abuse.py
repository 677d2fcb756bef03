"""Reading damaged and hostile files."""

import json
import os
import random
import re
import subprocess
import sys

import pytest

from gastropath import GastropathError

_CAPPED = """
import importlib, json, resource, sys
from gastropath import GastropathError

module, function, arguments, *paths = sys.argv[1:]
read = getattr(importlib.import_module(module), function)
resource.setrlimit(resource.RLIMIT_DATA, (1500 * 10**6,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for path in paths:
    try:
        read(path, *json.loads(arguments))
        print("accepted", flush=True)
    except GastropathError as error:
        print(ascii(str(error)), flush=True)
"""
_TOKEN = re.compile(rb'"[^"]*"|[-+.\w]+|.', re.DOTALL)
_ODD = [b"null", b"true", b"[]", b"{}", b"[[]]", b'""', b'"x"', b"-1", b"0", b"1e999", b"NaN"]
_ODD += [b"9" * 400, b'"\\ud800"', b'"nan"', b'"1e300"', b"\0", b"\xff", b"", b"\n", b'"', b";"]


def refusals(read, cases, folder, *arguments):
    """What `read` said of each file that it did not refuse with the expected words.

    `cases` maps a file's name to its content and those words. Going past a cap fails the test.
    """
    if sys.platform != "linux":
        pytest.skip("Only Linux enforces the cap on memory")
    for name, (content, _) in cases.items():
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    command = [sys.executable, "-c", _CAPPED, read.__module__, read.__name__, json.dumps(arguments)]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    ended = subprocess.run(
        [*command, *cases], cwd=folder, env=one_thread, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr
    said = zip(cases.items(), ended.stdout.splitlines(), strict=True)
    return {name: line for (name, (_, words)), line in said if words not in line}


def mutated_text(content, rng):
    """With a few words, numbers or texts replaced by others of their kind, or by odd ones."""
    tokens = _TOKEN.findall(content)
    values = [n for n, token in enumerate(tokens) if len(token) > 1 or token.isalnum()]
    for n in rng.choices(values, k=rng.randint(1, 3)):
        other = tokens[rng.choice(values)]
        inner = _TOKEN.findall(tokens[n][1:-1]) or [b""]
        inner[rng.randrange(len(inner))] = rng.choice(_ODD)
        within = tokens[n][:1] + b"".join(inner) + tokens[n][-1:]
        tokens[n] = rng.choice([other, other, within, rng.choice(_ODD)])
    return b"".join(tokens)


def mutated_bytes(content, rng):
    changed = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        changed[rng.randrange(len(changed))] = rng.choice([0, 1, 255, rng.randrange(256)])
    return bytes(changed)


def fuzz(read, path, content, mutated, count):
    """How many of `count` seeded variants were read. Any other error than ours is raised."""
    accepted = 0
    for seed in range(count):
        path.write_bytes(mutated(content, random.Random(seed)))
        try:
            read(path)
            accepted += 1
        except GastropathError as error:
            assert path.name in str(error)
    return accepted
