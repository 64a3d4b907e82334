"""The stack for people who write no Python: it deploys the documents that its config names."""

from ringwright.program import main

main()
