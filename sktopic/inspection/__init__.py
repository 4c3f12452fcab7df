"""Tables, plots and the report. ``sktopic.tables`` and ``sktopic.plot`` are their public names."""

from sktopic.inspection.analysis import Analysis, analyze
from sktopic.inspection.report import write_report

__all__ = ["Analysis", "analyze", "write_report"]
