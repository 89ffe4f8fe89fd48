from validation.judge.finding import Failure, Finding, Resolution
from validation.judge.tally import Tally
from validation.results import Measured, Route, Row

PARTS = frozenset("ab")
UNTRUSTED = Finding(doubt="divergences")
AGAINST = Finding(PARTS, failure=Failure("wrong", part="a", row=Row("q", 0, bridge=Measured(1, 0))))


def settled(route, parts="ab", size=1e-8):
    return Finding(PARTS, tuple(Resolution(route, part, size, "nats") for part in parts))


def tally(exact, sampled=()):
    found = Tally()
    for index, finding in enumerate(exact):
        found.add(index, finding)
    for index, finding in enumerate(sampled):
        found.add_sampled(index, finding)
    return found


def test_a_route_answers_only_for_what_it_settled():
    found = tally([settled("exact", "a")] * 12, [settled("bridge", size=s) for s in [0.1, 0.2] * 6])
    assert found.routes() == {
        "exact": Route(1e-8, 1e-8, "nats", 12, ("a",)),
        "bridge": Route(0.2, 0.1, "nats", 12),
    }
    assert found.shortfall(10) is None


def test_a_routes_count_is_that_of_its_least_settled_part():
    assert tally([settled("exact", "a")] * 9 + [settled("exact")]).routes()["exact"].examples == 1


def test_every_part_needs_its_examples():
    assert "needs sampling" in tally([settled("exact", "a")] * 12).shortfall(10)
    assert "9 examples were resolved" in tally([settled("exact")] * 9).shortfall(10)


def test_untrusted_samples_do_not_undo_an_exact_pass():
    disputed = Finding(PARTS, doubt="divergences", disputed=True)
    assert tally([settled("exact")] * 20, [UNTRUSTED] * 19 + [disputed]).shortfall(10) is None


def test_but_they_cannot_stand_in_for_one():
    exact = [Finding(PARTS)] * 30 + [settled("exact")] * 70
    assert "30 of 30 sampled examples" in tally(exact, [UNTRUSTED] * 30).shortfall(10)
    exact = [Finding(PARTS)] + [settled("exact")] * 99
    assert "looks wrong" in tally(exact, [Finding(PARTS, disputed=True)]).shortfall(10)


def test_samples_convict_only_what_the_exact_route_left_open():
    assert tally([settled("exact", "b")], [AGAINST]).findings[0].failure
    rare = tally([settled("exact")] * 20, [AGAINST, *[settled("bridge")] * 5])
    assert (rare.findings[0].failure, rare.shortfall(10)) == (None, None)
    assert "contradicts" in tally([settled("exact")] * 20, [AGAINST] * 6).shortfall(10)


def test_a_part_that_one_route_settles_was_not_skipped():
    heavy = Finding(PARTS, absent=PARTS)
    assert tally([settled("exact"), heavy], [heavy]).skipped == 1
