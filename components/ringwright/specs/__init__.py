"""Reading documents, and the models that validate them."""
