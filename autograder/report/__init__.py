"""A result as text or JSON, and the record of the latest ones."""
