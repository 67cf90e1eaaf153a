"""Allowed ranges, checked once where settings enter the program."""

from typing import Annotated

from annotated_types import Ge, Gt, Interval, MinLen

Count = Annotated[int, Ge(1)]
Natural = Annotated[int, Ge(0)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Share = Annotated[float, Interval(ge=0, le=1)]
ProperShare = Annotated[float, Interval(gt=0, lt=1)]
Days = Annotated[list[Positive], MinLen(1)]
