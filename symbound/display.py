"""How a result shows itself: as a report, in `print` and in a notebook."""

from typing import Any


class Displayed:
    """A base for results. Reports are loaded only when one is shown."""

    def report(self, format: str = "text") -> str:
        """This result as text, json, markdown, latex or html."""
        from symbound.reports import describe, render

        return render(describe(self), format)

    def __str__(self) -> str:
        return self.report().rstrip()

    def _repr_html_(self) -> str:
        return self.report("fragment")

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))
