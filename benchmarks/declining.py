"""How often `ask` answers what it can, and declines what it cannot.

    python -m benchmarks.declining TENANT=QUESTIONS.jsonl... [--sample 75] [--cache FILE]

Each tenant already holds its set's documents, and the sets are on different subjects. A question
is put to its own tenant, to the same without its document, and to every other tenant.
"""

import argparse
import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, TypeAdapter

from docmill import Docmill
from docmill.answer import evidence, threshold
from docmill.evaluate.judging import is_named, rank_of_answer
from docmill.evaluate.questions import Question, read_questions
from docmill.results import SearchResult
from docmill.runtime import Runtime

Case = Literal["retrieved", "missed", "left_out", "other_subject"]
SHOULD_ANSWER: dict[Case, bool] = {"retrieved": True, "other_subject": False, "left_out": False}


class Trial(BaseModel):
    tenant: str
    case: Case
    result: SearchResult


def trials(mill: Docmill, sets: dict[str, list[Question]]) -> Iterator[Trial]:
    for tenant, questions in sets.items():
        names = [document.document for document in mill.status(tenant=tenant).documents]
        for question in questions:
            text = " ".join(question.question.split())
            result = mill.search(text, tenant=tenant)
            found = rank_of_answer(question, result.hits, len(result.hits))
            yield Trial(tenant=tenant, case="retrieved" if found else "missed", result=result)
            rest = [name for name in names if not is_named(name, question.document or "")]
            result = mill.search(text, tenant=tenant, documents=rest)
            yield Trial(tenant=tenant, case="left_out", result=result)
            for other in sorted(sets.keys() - {tenant}):
                result = mill.search(text, tenant=other)
                yield Trial(tenant=other, case="other_subject", result=result)


def shares(done: list[Trial], needed: float | None) -> dict[str, str]:
    report = {}
    for case, answer in SHOULD_ANSWER.items():
        right = [evidence.suffices(t.result, needed) == answer for t in done if t.case == case]
        name = f"{case}_{'answered' if answer else 'declined'}"
        report[name] = f"{sum(right)}/{len(right)} = {sum(right) / max(1, len(right)):.3f}"
    return report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", metavar="TENANT=QUESTIONS.jsonl")
    parser.add_argument("--sample", type=int, default=75, help="questions from each set")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, help="search results, reused if the file exists")
    arguments = parser.parse_args()
    sets = {}
    for tenant, _, path in (argument.partition("=") for argument in arguments.sets):
        questions = [question for question in read_questions(path) if question.document]
        size = min(arguments.sample, len(questions))
        sets[tenant] = random.Random(arguments.seed).sample(questions, size)

    stored = TypeAdapter(list[Trial])
    with Docmill() as mill:
        if arguments.cache and arguments.cache.exists():
            done = stored.validate_json(arguments.cache.read_bytes())
        else:
            done = list(trials(mill, sets))
            if arguments.cache:
                arguments.cache.write_bytes(stored.dump_json(done))
    runtime = Runtime(mill.settings)
    for tenant in sets:
        own = [trial for trial in done if trial.tenant == tenant]
        for needed in threshold.current(runtime, tenant), None:
            rule = "words alone" if needed is None else needed
            print(json.dumps({"tenant": tenant, "threshold": rule} | shares(own, needed)))
    runtime.close()


if __name__ == "__main__":
    main()
