name: ringwright
description: A database's Kubernetes objects under `pulumi up`, with no operator
runtime:
  name: python
  options:
    toolchain: pip
    virtualenv: .venv
options:
  # Only a refresh sees that an object was edited or deleted, so without one `up` would not repair it.
  refresh: always
