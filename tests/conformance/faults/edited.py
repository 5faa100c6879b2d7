"""Faulty implementations that are the specification's own text with one edit, for small cases."""

from functools import cache

from rcfc_conformance.profiles import all_operations
from rcfc_conformance.protocol.judging import judge
from rcfc_conformance.protocol.messages import Reply
from rcfc_conformance.specification.text import source
from tests.conformance.peers import golden


class Edited:
    """As much of a `Program` as an operation needs to follow it."""

    def __init__(self, before, after):
        assert before in source()
        exec(source().replace(before, after), vars(self))
        self.load = cache(lambda reader, *arguments: getattr(self, reader)(*arguments))

    def remember(self, functions):
        pass

    def step_at(self, site, kind):
        return None

    def section(self, model, tag):
        return model.sections[tag]

    def result(self, case):
        try:
            fields = case.operation.follow(self, case.request, case.model)
        except self.StreamError as error:
            fields = {"rejected": error.args[0]}
        return judge(case, Reply(fields), "exact")


def small_cases(*ops):
    """The published cases of the toy model, of its shape, or of tiny pictures."""

    def is_small(case):
        if "samples" in case.input:
            return case.input["width"] * case.input["height"] <= 620
        is_toy = case.model.name == "toy" if case.model else case.shape == (8, 8)
        return is_toy and case.descriptor_count <= 12 and len(str(case.input)) < 4000

    wanted = [all_operations()[op] for op in ops]
    return [c for c in golden().cases if c.operation in wanted and is_small(c)]
