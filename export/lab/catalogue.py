"""Every scenario, by name."""

from export.lab.attacks import floods, forged, guessing, scans, slow_http
from export.lab.normal import mixes

SCENARIOS = {
    scenario.name: scenario
    for module in (mixes, scans, floods, slow_http, forged, guessing)
    for scenario in module.SCENARIOS
}
