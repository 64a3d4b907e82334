"""Pure builders: validated documents and a survey in, Kubernetes objects out."""
