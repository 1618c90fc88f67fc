"""Gathers one node's episodes into problems, so that one problem is one incident."""

from collections import defaultdict
from collections.abc import Iterable

from expert.telemetry.checkbook import Checkbook
from expert.telemetry.checks.trace import HOUR
from expert.telemetry.episodes import Episode

AT_ONCE = HOUR
LINK_CHECKS = ("silence", "others_reporting", "battery_was_sound", "dropouts")

Problem = list[Episode]


def problems_of(episodes: Iterable[Episode], book: Checkbook) -> list[Problem]:
    """Episodes of one part that overlap are one problem, and so are probes that fail as one."""
    episodes = list(episodes)
    power_lost = {e.start for e in episodes if e.check is book.checks["power_lost"]}

    def part_of(episode: Episode) -> str:
        if episode.channel in book.water_channels:
            return episode.channel
        if episode.channel is None and episode.start in power_lost:
            return "power"
        is_power = episode.channel in book.power_channels and episode.check.name not in LINK_CHECKS
        return "power" if is_power else "link"

    parts: dict[tuple[str, str], list[Episode]] = defaultdict(list)
    for episode in sorted(episodes, key=lambda episode: episode.start):
        parts[part_of(episode), episode.excuse].append(episode)
    of_probes, others = [], []
    for (part, _), own in parts.items():
        if part in book.water_channels:
            of_probes += _overlapping(own, AT_ONCE)
        else:
            others += _overlapping(own, book.same_problem_within)
    problems = others + _simultaneous(of_probes)
    return [problem for problem in problems if any(episode.check.urgency for episode in problem)]


def span_of(problem: Problem) -> tuple[float, float]:
    return min(episode.start for episode in problem), max(episode.end for episode in problem)


def _overlapping(episodes: list[Episode], slack: float) -> list[Problem]:
    problems: list[Problem] = []
    reach = -float("inf")
    for episode in episodes:
        if episode.start > reach:
            problems.append([])
        problems[-1].append(episode)
        reach = max(reach, episode.end + slack)
    return problems


def _simultaneous(problems: list[Problem]) -> list[Problem]:
    """Join the problems of probes that began together and ended together, or did one the same way."""
    joined: list[Problem] = []
    for problem in sorted(problems, key=span_of):
        start, end = span_of(problem)
        for earlier in reversed(joined):
            earlier_start, earlier_end = span_of(earlier)
            if start - earlier_start > AT_ONCE:
                joined.append(problem)
                break
            alike = abs(end - earlier_end) <= AT_ONCE or problem[0].check is earlier[0].check
            if alike and problem[0].excuse == earlier[0].excuse:
                earlier += problem
                break
        else:
            joined.append(problem)
    return joined
