"""The findings on one claim over a whole run, and whether they amount to a pass."""

from collections import Counter
from dataclasses import dataclass, field

from validation.errors import Unavailable
from validation.judge.finding import Finding, Resolution
from validation.results import ROUTES, Route

_MOST_OPEN = 0.1  # The share of examples that may be left open without any question.


@dataclass
class Tally:
    """Examples are known by their place in the run."""

    findings: dict[int, Finding] = field(default_factory=dict)
    attempted: set[int] = field(default_factory=set)  # Open examples that were then sampled.
    sampled: int = 0
    contradicted: int = 0  # Examples on which trusted samples went against an exact pass.

    def add(self, example: int, finding: Finding) -> None:
        self.findings[example] = self.findings.get(example, Finding()) | finding

    def add_sampled(self, example: int, finding: Finding) -> None:
        """Samples cannot convict what the exact route has settled. If they keep going against it,
        one of the two routes is at fault, and there is no verdict."""
        before = self.findings.get(example, Finding())
        self.sampled += 1
        if before.open:
            self.attempted.add(example)
        if finding.failure and finding.failure.row and finding.failure.part in before.settled:
            self.contradicted += finding.failure.row.exact is None
            if finding.failure.row.exact is None:
                finding = Finding(
                    finding.parts, doubt=Unavailable("the samples went against the exact route")
                )
        self.add(example, finding)

    @property
    def open(self) -> set[int]:
        return {example for example, finding in self.findings.items() if finding.open}

    @property
    def too_large(self) -> set[int]:
        """Open examples for which smaller ones may stand in."""
        return {example for example, finding in self.findings.items() if finding.too_large}

    @property
    def skipped(self) -> int:
        return sum(bool(finding.absent) for finding in self.findings.values())

    def routes(self) -> dict[str, Route]:
        """Each route's resolution, over the parts and the examples that it settled."""
        every = sorted(self._parts)
        routes = {}
        for route in ROUTES:
            by_example = [
                [each for each in finding.resolutions if each.route == route]
                for finding in self.findings.values()
            ]
            counts = Counter(part for each in by_example for part in {r.part for r in each})
            if counts:
                worst = [max(each, key=_size) for each in by_example if each]
                routes[route] = Route(
                    resolution=max(worst, key=_size).size,
                    finest=min(worst, key=_size).size,
                    unit=max(worst, key=_size).unit,
                    examples=min(counts.values()),
                    parts=() if sorted(counts) == every else tuple(sorted(counts)),
                )
        return routes

    def shortfall(self, needed: int) -> str | None:
        """Why there is no pass, though nothing failed. Each part needs ``needed`` examples."""
        findings, left = self.findings.values(), self.open - self.too_large
        cause = f"; most often {why}" if (why := self.commonest_doubt(self.open)) else ""
        if 2 * len(self.too_large) > len(self.open):
            cause += (
                ". Make `inputs` draw fewer rows, groups or components: the algebra is the same"
            )
        many_open = len(left) > _MOST_OPEN * len(findings)
        if many_open and not self.sampled:
            return f"the exact route left {len(left)} examples open, so it needs sampling{cause}"
        settled = min((sum(part in f.settled for f in findings) for part in self._parts), default=0)
        if settled < needed:
            if self.skipped:
                cause = f"; on {self.skipped} it does not exist, or its tails are too heavy"
            return f"{settled} examples were resolved, and a pass needs {needed}{cause}"
        if disputed := sum(self.findings[example].disputed for example in left):
            return f"it looks wrong on {disputed} examples, whose reruns could not be trusted"
        if many_open and 2 * len(left & self.attempted) > len(self.attempted):
            unresolved = len(left & self.attempted)
            return f"{unresolved} of {len(self.attempted)} sampled examples were unresolved{cause}"
        if 2 * self.contradicted > self.sampled:
            return f"sampling contradicts the exact route on {self.contradicted} examples"
        return None

    def commonest_doubt(self, examples: set[int]) -> str | None:
        doubts = Counter(
            str(d) for example in sorted(examples) if (d := self.findings[example].doubt)
        )
        return doubts.most_common(1)[0][0] if doubts else None

    @property
    def _parts(self) -> set[str]:
        return set().union(*(finding.parts for finding in self.findings.values()))


def _size(resolution: Resolution) -> float:
    return resolution.size
