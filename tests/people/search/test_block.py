import numpy as np

from gaussianface.people.references import References
from gaussianface.people.search.block import Block
from gaussianface.storage.model_registry import Model
from photos import orl_people


def test_a_method_without_a_scan_gives_one_shortlist_in_any_batches(verifier, monkeypatch):
    bundle, people = verifier.bundle, [*orl_people(2).values()][:7]
    model = Model.of(bundle, "jb")
    templates = [verifier.read(each[0], method="jb").template for each in people]
    (block := Block()).add(
        [References(n, str(n), "id", each, 0, np.inf) for n, each in enumerate(templates)]
    )
    probe = verifier.read(people[5][1], method="jb").template

    def nearest():
        return [x.number for x in block.shortlist(model, probe, np.ones(7, bool)).of_everybody]

    whole = nearest()
    monkeypatch.setattr("gaussianface.methods.base.ROWS_TO_SCAN_AT_ONCE", 2)
    assert nearest() == whole
    assert whole[0] == 5
