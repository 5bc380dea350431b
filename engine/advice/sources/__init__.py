"""The knowledge sources, a file each. `base.py` has their contract."""
