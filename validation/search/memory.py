"""Remember a derivation's counterexamples, so that the next run can try them first."""

import json
from pathlib import Path

from hypothesis.database import DirectoryBasedExampleDatabase

from validation.derivation.definition import Derivation
from validation.inputs import digest, plain
from validation.results import Inputs
from validation.search.examples import generate


class Memory:
    """The key includes the first examples that the derivation generates. An edit that changes
    those may have ruled the old counterexample out, and so it is forgotten."""

    def __init__(self, derivation: Derivation) -> None:
        self._derivation = derivation
        self._store = DirectoryBasedExampleDatabase(Path(".hypothesis", "crosscheck"))
        self._prefix = str(Path(derivation.source).resolve()).encode()

    def recall(self) -> list[Inputs]:
        stored = sorted(self._store.fetch(self._prefix))
        records = [json.loads(value) for value in stored]
        key = self._key() if records else None
        return [record["inputs"] for record in records if record["key"] == key]

    def keep(self, counterexamples: list[Inputs], forget_others: bool) -> None:
        for value in list(self._store.fetch(self._prefix)) if forget_others else ():
            self._store.delete(self._prefix, value)
        key = self._key() if counterexamples else None
        for inputs in counterexamples:
            self._store.save(
                self._prefix, json.dumps({"key": key, "inputs": plain(inputs)}).encode()
            )

    def _key(self) -> list[int]:
        examples = generate(self._derivation, self._derivation.inputs, seed=0, wanted=12)[0]
        return [digest(example.inputs) for example in examples]
