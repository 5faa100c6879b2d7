"""The normative codec: arrays and bytes in and out, no I/O. Comments cite clauses of spec/."""
