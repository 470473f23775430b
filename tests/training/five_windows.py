"""Trains on five windows and writes the outcome. test_loop_processes.py runs it alone and under torchrun."""

import json
import sys
from pathlib import Path

from subbench import Answer, Example, Recipe
from subbench.training import SpanObjective, SpanRunner

folder, out = map(Path, sys.argv[1:])
# The last step of each epoch has one window, so one process has nothing to do in it.
runner = SpanRunner(folder, Recipe(batch_size=4, learning_rate=1e-3, max_length=64, stride=8, precision="fp32"))
examples = [
    Example(str(fillers), "and " * fillers + "Ada won the race", "Who?", (Answer("Ada", 4 * fillers),))
    for fillers in (3, 9, 1, 7, 5)
]
windows = runner.windower.cut(examples)
trainer = runner.trainer
with trainer.on_device():
    objective = trainer.fit(lambda: SpanObjective(30), windows, seed=0)
    spans = [trainer.predict(objective, windows).tolist(), trainer.predict(objective, windows[:1]).tolist()]
weights = trainer.network.model.bert.encoder.layer[0].output.dense.weight.tolist()
name = f"{trainer.accelerator.process_index}-of-{trainer.accelerator.num_processes}.json"
(out / name).write_text(json.dumps({"spans": spans, "weights": weights}))
trainer.accelerator.end_training()
