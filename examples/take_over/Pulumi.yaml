name: take-over
description: Takes a datacenter's objects over from cass-operator
runtime: python
options:
  refresh: always
