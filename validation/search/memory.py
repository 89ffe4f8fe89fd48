"""Remember a derivation's counterexamples, so that the next run can try them first."""

import json
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from validation.derivation.definition import Derivation
from validation.inputs import digest, plain
from validation.results import Inputs
from validation.search.examples import generate


class Memory:
    """A cache: a file that cannot be read or written is as good as none.

    The file's first line is a checksum of the rest, and of the first examples that the derivation
    generates. An edit that changes those may have ruled the old counterexamples out. They are then
    forgotten, as they are if the file is damaged, even by one digit or by two runs at once.
    """

    def __init__(self, derivation: Derivation) -> None:
        self._derivation = derivation
        name = sha256(bytes(Path(derivation.source).resolve())).hexdigest()[:16]
        self._path = Path(".hypothesis", "crosscheck", f"{name}.txt")

    def recall(self) -> list[Inputs]:
        try:
            checksum, _, content = self._path.read_bytes().partition(b"\n")
        except OSError:
            return []
        return json.loads(content) if checksum == self._checksum(content) else []

    def keep(self, counterexamples: list[Inputs], forget_others: bool) -> None:
        kept = [*map(plain, counterexamples), *([] if forget_others else self.recall())]
        content = f"[{', '.join(sorted(set(map(json.dumps, kept))))}]".encode()
        with suppress(OSError):
            if kept:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._path.write_bytes(self._checksum(content) + b"\n" + content)
            else:
                self._path.unlink()

    def _checksum(self, content: bytes) -> bytes:
        examples = generate(self._derivation, self._derivation.inputs, seed=0, wanted=12)[0]
        key = [digest(example.inputs) for example in examples]
        return sha256(str(key).encode() + content).hexdigest().encode()
