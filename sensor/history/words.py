"""Wording that `flowhawk alerts` and the dashboard share."""

from sensor.detect.classes import SEVERITIES

SEVERITY_NUMBERS = {name: number for number, name in SEVERITIES.items()}
LEARNER_NAMES = {"ann": "ANN", "svm": "SVM", "rf": "Random forest", "xgb": "XGBoost", "xgboost": "XGBoost"}


def severity_name(severity: int) -> str:
    """The name of the nearest level."""
    return SEVERITIES[min(SEVERITIES, key=lambda level: abs(level - severity))]


def learner_name(name: str) -> str:
    return LEARNER_NAMES.get(name, name)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
