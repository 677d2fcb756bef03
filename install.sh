#!/bin/sh
# Installs Gastropath on macOS or Linux, with a Python of its own. See docs/installing.md.
set -eu

if ! command -v uv >/dev/null; then
  echo "Installing uv, which supplies Python."
  address=https://astral.sh/uv/install.sh
  if command -v curl >/dev/null; then curl -LsSf $address; else wget -qO- $address; fi | sh
  PATH=$PATH:${XDG_BIN_HOME:-$HOME/.local/bin}
fi
if ! command -v uv >/dev/null; then
  echo "uv could not be installed. Check the internet connection, and run this again." >&2
  exit 1
fi

export UV_PYTHON_PREFERENCE="${UV_PYTHON_PREFERENCE:-only-managed}"
exec uv run --no-project --python 3.12 "$(dirname "$0")/installer/install.py" "$@"
