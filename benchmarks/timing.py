"""Times candidates side by side, and formats their ratios."""

import time

MAX_ROUNDS, MIN_ROUNDS = 9, 3
TIME_BUDGET_SECONDS = 4
SLOW_TIME_BUDGET_SECONDS = 45  # for MIN_ROUNDS: a first run also pays for allocating memory
HEADER = ("Work", "cmsql", "Against", "Its time", "Ratio", "Target")


def run_benchmark(**candidates):
    """Return each candidate's best time and its result. They alternate, so noise affects all."""
    durations, results = {name: [] for name in candidates}, {}
    for round_index in range(MAX_ROUNDS):
        budget = SLOW_TIME_BUDGET_SECONDS if round_index < MIN_ROUNDS else TIME_BUDGET_SECONDS
        for name, run_candidate in candidates.items():
            if sum(durations[name]) < budget:
                results[name] = None  # frees the previous result first
                start = time.perf_counter()
                results[name] = run_candidate()
                durations[name].append(time.perf_counter() - start)
    return {name: min(each) for name, each in durations.items()}, results


def format_speedup(work, duration, baseline, baseline_duration, min_ratio=None):
    ratio = baseline_duration / duration
    target = format_target(f"{min_ratio}x faster", ratio >= min_ratio) if min_ratio else ""
    return _format_row(work, duration, baseline, baseline_duration, f"{ratio:.1f}x faster", target)


def format_overhead(work, duration, baseline, baseline_duration, max_ratio=None):
    ratio = duration / baseline_duration
    target = format_target(f"at most {max_ratio}x", ratio <= max_ratio) if max_ratio else ""
    ratio_text = f"{ratio:.2f}x its time"
    return _format_row(work, duration, baseline, baseline_duration, ratio_text, target)


def format_target(target, is_met):
    return f"{target}: {'met' if is_met else '**missed**'}"


def format_duration(seconds):
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def print_table(title, rows):
    print(f"\n### {title}\n")
    for index, row in enumerate(rows):
        print("|", " | ".join(row), "|", flush=True)
        if index == 0:
            print("|" + "---|" * len(row))


def _format_row(work, duration, baseline, baseline_duration, ratio, target):
    durations = format_duration(duration), format_duration(baseline_duration)
    return work, durations[0], baseline, durations[1], ratio, target
