"""Item means as a program.  Usage: steadyrec audit RATINGS --model-command "python model_program.py" """

import csv
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean

train, pairs, scores = map(Path, sys.argv[1:])

votes = defaultdict(list)
with train.open(encoding="utf-8", newline="") as file:
    for row in csv.DictReader(file):
        votes[row["item"]].append(float(row["rating"]))
means = {item: fmean(values) for item, values in votes.items()}

with pairs.open(encoding="utf-8", newline="") as asked, scores.open("w", encoding="utf-8", newline="") as answer:
    writer = csv.writer(answer)
    writer.writerow(["user", "item", "score"])
    writer.writerows((row["user"], row["item"], means[row["item"]]) for row in csv.DictReader(asked))
