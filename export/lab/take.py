"""One recording of a scenario: what the runner asks of a worker."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Take:
    scenario: str
    label: str
    seed: int
    index: int
    count: int
    pinned: dict[str, str] = field(default_factory=dict)

    @property
    def path(self) -> str:
        """Of its capture, relative to the manifest."""
        return f"{self.label}/{self.scenario}-{self.seed}-{self.index + 1}.pcap.gz"
