"""Operations on a stack, for scripts."""
