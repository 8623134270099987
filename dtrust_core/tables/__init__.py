"""Read a user's table, turn it into features, and write it back with labels and predictions."""

from dtrust_core.tables.features.labels import guess_label
from dtrust_core.tables.features.preparation import Preparation
from dtrust_core.tables.features.prepared import Prepared, prepare
from dtrust_core.tables.reading import read_table
from dtrust_core.tables.table import Column, Kind, Table
from dtrust_core.tables.writing import write_csv

__all__ = [
    "Column",
    "Kind",
    "Preparation",
    "Prepared",
    "Table",
    "guess_label",
    "prepare",
    "read_table",
    "write_csv",
]
