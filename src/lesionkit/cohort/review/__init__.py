"""The parts of the page in which a run's results are reviewed. `cohort.report` joins them."""

#: The kind of the file in which a case keeps its pictures for the page.
VIEWS = "views"
