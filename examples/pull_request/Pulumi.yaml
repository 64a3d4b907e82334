name: orders-preview
description: A copy of the database's objects for each pull request
runtime: python
options:
  refresh: always
