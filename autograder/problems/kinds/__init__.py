"""Each module that defines KINDS is found by problems/catalogue.py."""
