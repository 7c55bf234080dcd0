"""A line of workloads.txt, as a Python function of its inputs."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Input:
    name: str
    dtype: str
    shape: tuple[int, ...]


@dataclass(frozen=True)
class Workload:
    line: str
    name: str
    groups: tuple[str, ...]
    inputs: tuple[Input, ...]
    expression: str

    @classmethod
    def parse(cls, line: str) -> "Workload":
        heading, _, program = line.partition(":")
        name, *groups = heading.split()
        inputs = tuple(
            Input(variable, dtype, tuple(map(int, shape.split(","))))
            for variable, dtype, shape in re.findall(r"(\w+) = (?:\w+\()?(\w+)\[(.*?)\]", program)
        )
        return cls(line, name, tuple(groups), inputs, program.rpartition(";")[2].strip())

    @property
    def written(self) -> int | None:
        """Which input the workload changes. Its function returns all of that input."""
        match = re.match(r"(?:\w+_|assign|update)\((\w+)", self.expression)
        return [i.name for i in self.inputs].index(match[1]) if match else None

    def tiny(self) -> "Workload":
        """The same calls on almost no data, which leaves their overhead."""
        most = 8 if any(i.dtype == "bit" for i in self.inputs) else 2
        inputs = tuple(replace(i, shape=tuple(min(n, most) for n in i.shape)) for i in self.inputs)
        return replace(self, inputs=inputs, expression=re.sub(r"\d+:\d+", "0:2", self.expression))

    def function(self, spelling: object) -> Callable[..., Any]:
        """The expression, with the spelling's methods as its functions."""
        body = re.sub(r"assign\((\w+)\[", r"assign(\1, ranges[", self.expression)
        for packed in (i.name for i in self.inputs if i.dtype == "bit"):
            body = re.sub(rf"\b{packed}\b", f"bits({packed})", body)
        scope = {name: getattr(spelling, name) for name in dir(spelling) if not name.startswith("_")}
        source = f"def {self.name}({', '.join(i.name for i in self.inputs)}): return {body}"
        # Without a real file's name, torch.compile would take all the workloads for one function.
        exec(compile(source, __file__, "exec"), scope)
        function: Callable[..., Any] = scope[self.name]
        return function
