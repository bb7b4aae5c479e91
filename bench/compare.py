"""How often a comparison names a planted fault, and how often it is quiet on healthy logs."""

import re
import sys
from itertools import product

from tests.support.differences import difference_of
from tests.support.service_logs import FAULTS, LAYOUTS, service_log

FIRST_SEED = 1_000  # past those of the tests
HEALTHY_PAIRS = 10  # of each layout, in a round


def main(rounds: int = 1) -> None:
    named, quiet = [], []
    for seed, (_, layout) in enumerate(product(range(rounds), LAYOUTS)):
        seed = FIRST_SEED + 100 * seed
        usual = service_log("", layout, seed=seed)
        for number, (fault, patterns) in enumerate(FAULTS.items(), 1):
            onset = 0.6 if fault in ("gap", "spike") or (number + seed // 100) % 2 else 0
            faulty = service_log(fault, layout, seed=seed + number, onset=onset)
            texts = [finding.text for finding in difference_of(usual, faulty).findings[:3]]
            named.append(any(all(re.search(one, text) for one in patterns) for text in texts))
            if not named[-1]:
                print(f"missed: {fault} from {onset} in {layout}: {texts}")
        for number in range(HEALTHY_PAIRS):
            healthy = service_log("", layout, seed=seed + 50 + number)
            quiet.append(not (findings := difference_of(usual, healthy).findings))
            if findings:
                print(f"false alarm in {layout}: {findings[0].text}")
    print(f"named {sum(named)} of {len(named)} faults; quiet on {sum(quiet)} of {len(quiet)} pairs")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
