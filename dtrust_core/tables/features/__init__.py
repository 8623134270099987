"""Stage 3: from a `Table` to column kinds, labels and a feature matrix."""
