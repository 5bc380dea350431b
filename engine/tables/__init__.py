"""Users' data files to typed tables."""

from .reading import TableSource, read_table, scan_table
from .table import Table
from .writing import write_table

__all__ = ["Table", "TableSource", "read_table", "scan_table", "write_table"]
