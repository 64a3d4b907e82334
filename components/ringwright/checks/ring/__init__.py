"""Pure decisions about running nodes: what is refused, what is to be done, and what comes next."""
