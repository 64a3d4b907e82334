"""Pure comparisons of what is wanted with what is deployed."""
