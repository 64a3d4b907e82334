"""What a pass over the documents has to say."""

from dataclasses import dataclass, field

from ringwright.model.errors import Problem, Refused


@dataclass
class Findings:
    """Problems stop the run. Warnings need a look. Notices say what was passed over."""

    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    # Why live checks did not run.
    unchecked: list[str] = field(default_factory=list)

    def include(self, other: "Findings") -> None:
        self.problems += other.problems
        self.warnings += other.warnings
        self.notices += other.notices
        self.unchecked += other.unchecked

    def refuse_problems(self) -> None:
        """Raises `Refused` if there are problems, in the order of their files and lines."""
        if self.problems:
            raise Refused(sorted(self.problems, key=lambda problem: (problem.file or "", problem.line or 0)))
