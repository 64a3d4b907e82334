name: shop
description: A datacenter's Services beside an application's own objects
runtime: python
options:
  refresh: always
