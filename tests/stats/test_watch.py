"""The watch's error rate, on simulated nights."""

from benchmarks.watch import AT_LIMITS, Rollout, raised
from switchgate.stats.watch import look_error


def test_sixty_nights_exactly_at_the_limits_seldom_raise_a_finding():
    assert len(raised(Rollout(**AT_LIMITS), 40)) <= 2
    assert 0.99 * 0.05 < 3 * sum(look_error(0.05, look) for look in range(1, 1000)) < 0.05


def test_a_small_harm_is_found_in_the_end():
    assert len(raised(Rollout(more_errors=0.02), 10)) == 10
