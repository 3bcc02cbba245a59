"""One line of the results."""

from dataclasses import dataclass

_HIGHER_IS_BETTER = ("pages/s", "URLs/s", "queries/s", "%", "nDCG@10", "AP", "RR@10", "MRR")
HEADING = f"{'work':<46} {'Firkin':>15}   {'peer':<30} {'lead':>7}  target"


@dataclass(frozen=True)
class Row:
    work: str
    unit: str
    firkin: float
    peer_name: str = ""
    peer: float | None = None
    least_lead: float | None = None  # a target for the ratio
    limit: float | None = None  # a target for Firkin's own figure
    note: str = ""

    @property
    def lead(self) -> float | None:
        """How many times better Firkin is than the peer. Below 1, the peer is ahead."""
        if not self.peer or not self.firkin:
            return None
        return self.firkin / self.peer if self._rises else self.peer / self.firkin

    @property
    def _rises(self) -> bool:
        return self.unit in _HIGHER_IS_BETTER

    def __str__(self) -> str:
        peer = "" if self.peer is None else f"{self.peer_name} {self._figure(self.peer)}"
        lead = "" if self.lead is None else f"{self.lead:.2f}x"
        line = f"{self.work:<46} {self._figure(self.firkin):>15}   {peer:<30} {lead:>7}"
        return f"{line}  {self._verdict()}  {self.note and f'({self.note})'}".rstrip()

    def _figure(self, value: float) -> str:
        return f"{value:,.0f} {self.unit}" if value >= 1000 else f"{value:.3g} {self.unit}"

    def _verdict(self) -> str:
        if self.least_lead is not None:
            target, met = f"{self.least_lead:.2g}x", (self.lead or 0) >= self.least_lead
        elif self.limit is not None:
            target = self._figure(self.limit)
            met = self.firkin >= self.limit if self._rises else self.firkin <= self.limit
        else:
            return ""
        return f"{target}: {'met' if met else 'MISSED'}"
