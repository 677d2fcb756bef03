"""Install Gastropath for this user, and add it to QuPath. `install.sh` and `install.cmd` run this.

It goes into an environment of uv's, so the downloaded folder can be deleted afterwards.
"""

import os
import subprocess
import sys
from pathlib import Path

from platforms import this_computer, why_unsupported

PROJECT = Path(__file__).resolve().parents[1]
_WHEELS_ONLY = ["--no-build", "--no-binary-package=font-roboto", "--no-binary-package=gastropath"]
"""Or an older macOS would compile a library's newest release, and not take the last wheel."""


def install_package(uv: str) -> Path:
    """Gives the `gastropath` command. pip comes with it, for adding the extras later."""
    print("Installing Gastropath and what it needs. This takes a few minutes.", flush=True)
    options = ["--reinstall-package=gastropath", "--with=pip", "--compile-bytecode", *_WHEELS_ONLY]
    if subprocess.call([uv, "tool", "install", "--python", sys.executable, *options, PROJECT]):
        sys.exit(
            "The installation failed, for the reason above. It needs the internet and 2 GB of "
            "free space, and QuPath must be closed."
        )
    subprocess.run([uv, "tool", "update-shell", "--quiet"], capture_output=True)
    commands = subprocess.check_output([uv, "tool", "dir", "--bin"], encoding="utf-8")
    return Path(commands.strip(), "gastropath")


def main(arguments: list[str]) -> None:
    """`arguments` are those of `gastropath install`."""
    if reason := why_unsupported(this_computer()):
        sys.exit(reason)
    gastropath = install_package(os.environ.get("UV", "uv"))
    for command in ("install", "doctor"):
        if subprocess.call([gastropath, command, *arguments]):
            sys.exit("Gastropath is not ready. Mend what is named above, and run this again.")
    print("Gastropath is ready. Start QuPath, or restart it if it is open.")


if __name__ == "__main__":
    main(sys.argv[1:])
