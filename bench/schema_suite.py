"""Runs the JSON Schema Test Suite against Hearth's reply grammar. The status is 1 if an invalid instance is accepted.

bench/schema_suite.py JSON-Schema-Test-Suite/tests/draft2020-12 --show
"""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path

from hearth_runs import DEFAULT_BINARY
from schema_probe import follow


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="one draft's folder of the suite")
    parser.add_argument("--hearth", type=Path, default=DEFAULT_BINARY)
    parser.add_argument("--show", action="store_true", help="print each refusal and each disagreement")
    arguments = parser.parse_args()

    groups = [
        group | {"file": path.stem}
        for path in sorted(arguments.folder.glob("*.json"))
        for group in json.loads(path.read_text())
    ]
    jobs = [(group["schema"], [json.dumps(test["data"]) for test in group["tests"]]) for group in groups]
    counts: Counter[tuple[bool, bool]] = Counter()
    refused = 0
    for group, result in zip(groups, follow(arguments.hearth, jobs), strict=True):
        if "refused" in result:
            refused += 1
            if arguments.show:
                print(f"refused: {group['file']}: {result['refused']}")
            continue
        for test, accepted in zip(group["tests"], result["accepts"], strict=True):
            counts[test["valid"], accepted] += 1
            if arguments.show and accepted != test["valid"]:
                print(f"{'accepted' if accepted else 'rejected'}: {group['file']}: {test['description']}")
    valid, invalid = (counts[each, True] + counts[each, False] for each in (True, False))
    print(f"{refused} of {len(groups)} schemas are refused. Under the others:")
    print(
        f"{counts[False, True]} of {invalid} invalid instances are accepted, and {counts[True, True]} of {valid} valid."
    )
    return 1 if counts[False, True] else 0


if __name__ == "__main__":
    sys.exit(main())
