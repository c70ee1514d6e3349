"""The processors that machine code is made for: this one, and the standard levels of its family."""

import hashlib
from typing import NamedTuple

_V2 = "+cx16,+popcnt,+sahf,+sse3,+sse4.1,+sse4.2,+ssse3"
_V3 = _V2 + ",+avx,+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe,+xsave"
_V4 = _V3 + ",+avx512bw,+avx512cd,+avx512dq,+avx512f,+avx512vl"


class Processor(NamedTuple):
    """In LLVM's words, as `NUMBA_CPU_NAME` and `NUMBA_CPU_FEATURES` take them."""

    triple: str
    name: str
    features: str

    @classmethod
    def own(cls) -> "Processor":
        """The one that Numba compiles for in this process."""
        from numba.core.registry import cpu_target

        return cls(*cpu_target.target_context.codegen().magic_tuple())

    @property
    def label(self) -> str:
        """The name of its folder in the cache."""
        if self in self.levels():
            return self.name
        return "cpu-" + hashlib.sha256(repr((self.name, self.features)).encode()).hexdigest()[:8]

    def levels(self) -> list["Processor"]:
        """The standard levels of its family, best first."""
        if self.triple.startswith("x86_64"):
            named = {"x86-64-v4": _V4, "x86-64-v3": _V3, "x86-64-v2": _V2}
        else:
            named = {"generic": ""} if self.triple.startswith(("aarch64", "arm64")) else {}
        return [Processor(self.triple, *level) for level in named.items()]

    def usable_levels(self) -> list["Processor"]:
        """Those that it can run, and that round a multiply-add as it does.

        What a level lacks is compiled for the processor itself. If only one of the two fused its multiply-adds, a row
        could get other scores alone than in a batch.
        """
        return [level for level in self.levels() if level._has <= self._has and level._fuses == self._fuses]

    @property
    def _has(self) -> set[str]:
        signs = {feature[1:]: feature[0] for feature in self.features.split(",") if feature}  # the last one counts
        return {feature for feature, sign in signs.items() if sign == "+"}

    @property
    def _fuses(self) -> bool:
        return bool(self._has & {"fma", "fma4"})
