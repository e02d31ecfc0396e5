#!/usr/bin/env bash
# pip.sh REQUIREMENTS NAME makes the Python environment .cache/python/NAME with the
# packages that the file pins, unless it is there. It installs Python with apt if that is absent.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
from=$1
to=$here/../.cache/python/$2

"$here/install.sh" python3:python3
# The copy is made last, so an interrupted run starts again.
if cmp -s "$from" "$to/requirements.txt"; then
	exit 0
fi
# Debian packages venv's pip apart from Python, and with no command of its own.
python3 -c 'import ensurepip' 2>/dev/null || "$here/install.sh" python3-venv:python3-venv

echo "pip: installing the packages of $from into .cache/python/$2" >&2
python3 -m venv --clear "$to"
"$to/bin/python" -m pip install --quiet --disable-pip-version-check --only-binary :all: --requirement "$from" >&2
cp "$from" "$to/requirements.txt"
