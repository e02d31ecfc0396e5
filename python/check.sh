#!/usr/bin/env bash
# check.sh lint runs ruff and mypy, and checks that the generated code is not stale.
# check.sh test runs the unit tests, with the newest and the oldest dependencies.
set -euo pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."
envs=$PWD/.cache/python

case ${1:-} in
lint)
	e2e/pip.sh python/requirements-dev.txt dev
	"$envs/dev/bin/ruff" check
	"$envs/dev/bin/ruff" format --check
	(cd python && "$envs/dev/bin/mypy" src ../examples/python ../bench/dora/python ../nodes/desktop/testdata)
	python/generate.sh .cache/generated-python
	diff -r -x __pycache__ python/src/agentkit/v1 .cache/generated-python/agentkit/v1 ||
		{ echo 'the generated Python code is stale: run python/generate.sh'; exit 1; }
	;;
test)
	for name in dev oldest; do
		# The pinned versions have no wheels for some releases of Python.
		if e2e/pip.sh "python/requirements-$name.txt" "$name"; then
			(cd python && "$envs/$name/bin/python" -m pytest --quiet)
		elif [[ ${CI:-} == true ]]; then
			exit 1
		else
			echo "SKIPPED: the Python tests with requirements-$name.txt, which could not be installed"
		fi
	done
	;;
*)
	echo 'usage: python/check.sh lint|test' >&2
	exit 2
	;;
esac
