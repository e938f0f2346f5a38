"""The demo's simulated people and models, in the forms that tests share."""

import pyclobe as pc

DEMO = pc.demo.people()
HUMAN = pc.patterns(DEMO, 0.125)
OUTPUTS = {name: pc.read_table(path) for name, path in pc.demo.MODELS.items()}
FINISHED = pc.PatternSet(pc.imac(OUTPUTS["attention"], 0.125))
