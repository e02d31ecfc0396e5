"""Prints what junitparser finds in each file, as one line of JSON."""

import json
import sys

from junitparser import JUnitXml

for path in sys.argv[1:]:
    (suite,) = JUnitXml.fromfile(path)
    stated = [suite.tests, suite.failures, suite.errors, suite.skipped]
    suite.update_statistics()
    assert stated == [suite.tests, suite.failures, suite.errors, suite.skipped], path
    cases = [[c.name, *(f"{type(r).__name__} {r.type}: {r.message}" for r in c.result)] for c in suite]
    print(json.dumps(cases))
