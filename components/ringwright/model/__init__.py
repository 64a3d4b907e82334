"""The types that let the layers meet."""
