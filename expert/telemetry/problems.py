"""Gathers one node's episodes into problems, so that one problem is one incident."""

from collections import defaultdict
from collections.abc import Iterable

from expert.telemetry.checkbook import Checkbook
from expert.telemetry.checks.trace import HOUR
from expert.telemetry.episodes import Episode
from expert.telemetry.fleet import Crowd

AT_ONCE = HOUR

Problem = list[Episode]


def problems_of(episodes: Iterable[Episode], book: Checkbook) -> list[Problem]:
    """Episodes of one part that overlap are one problem, and so are probes that fail as one."""
    episodes = sorted(episodes, key=lambda episode: episode.start)
    power_lost = {e.start for e in episodes if e.check.name == "power_lost"}
    unanswered = {
        channel: Crowd(
            (e.start, e.end)
            for e in episodes
            if e.channel == channel and e.check.name == "channel_silent"
        )
        for channel in {e.channel for e in episodes if e.check.name == "channel_silent"}
    }

    def part_of(episode: Episode) -> str:
        if episode.channel in book.water_channels:
            # A probe that stops answering has a new problem, whatever it read until then.
            silent = unanswered.get(episode.channel)
            is_mute = episode.check.name in ("channel_silent", "error_code")
            if is_mute and silent and silent.during(episode.start, episode.end):
                return f"cable of {episode.channel}"
            return episode.channel
        if episode.channel is None and episode.start in power_lost:
            return "power"
        is_power = episode.channel in book.power_channels
        return "power" if is_power and episode.check.name != "battery_was_sound" else "link"

    parts: dict[tuple[str, str], list[Episode]] = defaultdict(list)
    for episode in episodes:
        parts[part_of(episode), episode.excuse].append(episode)
    of_probes, others = [], []
    for (part, _), own in parts.items():
        if part in ("power", "link"):
            others += _overlapping(own, book.same_problem_within)
        else:
            of_probes += _overlapping(own, AT_ONCE)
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
    """Join the problems of probes that began together, and ended together or began alike."""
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
