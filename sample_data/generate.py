"""Write claims.csv: synthetic insurance claims with two fraud scores. No row is real.

    python sample_data/generate.py [PATH]

Planted on purpose: `score` misses most northern auto fraud in December 2026, and it flags
nothing in the islands at 0.5, so precision is undefined there.
"""

import csv
import math
import sys
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from random import Random

SEED, CLAIM_COUNT = 2026, 19_500
FIRST_DAY, DAY_COUNT = date(2025, 1, 1), 730
DECLINE_FROM = date(2026, 12, 1)
REGIONS = {"north": 0.36, "south": 0.27, "east": 0.21, "west": 0.157, "islands": 0.003}
LINES = {"auto": 0.52, "home": 0.30, "travel": 0.18}
FRAUD_RATE = {"auto": 0.19, "home": 0.13, "travel": 0.16}
TYPICAL_AMOUNT = {"auto": 2400, "home": 4200, "travel": 600}
THRESHOLDS = {"auto": 0.5, "home": 0.4, "travel": 0.6}


def draw_normal(random: Random) -> float:
    """Approximate a normal value with `random()`, whose stream is the same in every Python."""
    return sum(random.random() for _ in range(12)) - 6


def choose_weighted(random: Random, probabilities: dict[str, float]) -> str:
    remainder = random.random()
    for name, probability in probabilities.items():
        remainder -= probability
        if remainder < 0:
            return name
    return name


def format_probability(log_odds: float) -> str:
    return f"{1 / (1 + math.exp(-log_odds)):.3f}"


def generate_claims() -> Iterator[dict[str, object]]:
    random = Random(SEED)
    for number in range(CLAIM_COUNT):
        day = int(DAY_COUNT * (number / CLAIM_COUNT) ** 0.85)  # the daily volume grows
        reported_at = FIRST_DAY + timedelta(days=day)
        region, line = choose_weighted(random, REGIONS), choose_weighted(random, LINES)
        is_fraud = random.random() < FRAUD_RATE[line]
        is_open = random.random() < 0.01 + 0.09 * math.exp((day - DAY_COUNT) / 45)
        amount = TYPICAL_AMOUNT[line] * math.exp(0.7 * draw_normal(random) + 0.4 * is_fraud)

        shared = draw_normal(random)
        score = (1.45 if is_fraud else -1.8) + 1.2 * shared
        challenger = (1.6 if is_fraud else -2.0) + 0.8 * shared + 0.9 * draw_normal(random)
        if is_fraud and (region, line) == ("north", "auto") and reported_at >= DECLINE_FROM:
            score -= 1.9
        if region == "islands":
            score = -0.2 - math.log1p(math.exp(-score))

        yield {
            "claim_id": number + 1,
            "reported_at": reported_at,
            "region": region,
            "line": line,
            "amount": f"{amount:.2f}",
            "is_fraud": "" if is_open else int(is_fraud),
            "status": "open" if is_open else "fraud" if is_fraud else "ok",
            "score": "" if random.random() < 0.003 else format_probability(score),
            "challenger": format_probability(challenger),
            "cutoff": THRESHOLDS[line],
        }


def write_claims(path: Path) -> None:
    rows = list(generate_claims())
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    write_claims(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("claims.csv"))
