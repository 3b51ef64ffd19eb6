"""Results in plain words."""

from cmsql.explanations.coverage import label_coverage
from cmsql.explanations.sentences import MAX_ROWS, explain

__all__ = ["MAX_ROWS", "explain", "label_coverage"]
