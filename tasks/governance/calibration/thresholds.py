"""The agreement that a judge must reach."""

from collections.abc import Iterator

from switchgate.schemas.governance.calibration import JudgeResult
from switchgate.schemas.policy import Policy, reaches
from switchgate.schemas.wording import percent


def shortfalls(overall: float, adversarial: float, policy: Policy) -> Iterator[str]:
    if not reaches(overall, policy.judge_agreement):
        yield f"It agrees on {percent(overall)} overall, under {percent(policy.judge_agreement)}."
    if not reaches(adversarial, policy.adversarial_agreement):
        yield (
            f"It agrees on {percent(adversarial)} of the adversarial subset, under "
            f"{percent(policy.adversarial_agreement)}."
        )


def weak_categories(result: JudgeResult, policy: Policy) -> dict[str, float]:
    """The failure categories in which its agreement is under the adversarial threshold."""
    rates = {category: one.rate for category, one in result.failure_categories.items()}
    return {
        name: rate
        for name, rate in rates.items()
        if not reaches(rate, policy.adversarial_agreement)
    }


def weakness_in_words(name: str, result: JudgeResult | None, policy: Policy) -> str | None:
    """Of a judge that passed, as the figures over all categories can hide a blind spot in one."""
    if not result or not result.passed or not (weak := weak_categories(result, policy)):
        return None
    listed = ", ".join(f'{percent(rate)} in "{category}"' for category, rate in weak.items())
    return (
        f"The judge {name} passed, but agrees on only {listed}, under "
        f"{percent(policy.adversarial_agreement)}. It may miss such failures in a Run. Read the "
        "pairs that it missed, and consider another judge."
    )
