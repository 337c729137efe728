"""How the `default` and `open` models do for people, and on whole sets, that they never saw.

    python benchmarks/scorecard.py DATA FOLDER [--write]

FOLDER keeps four stand-ins for `default`. Any that is missing is trained first, in about an
hour. With --write, the thresholds that are chosen go into the recipe and the bundled models.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from stand_ins import THIRDS, WHOLE_SETS, lacking, trained
from tally import Tally, run
from thresholds import PRICES, at, choose, sweep, with_thresholds, write_thresholds
from trials import SWIPES, TALK, trials_of

import handcue
from handcue.gestures.model import load_model
from handcue.hand.synthetic import GESTURES

MAIN_SETS = ("nvgesture", "shrec17", "gesto", "hagrid")
SIDEWAYS, UPRIGHT = list(SWIPES)[:2], list(SWIPES)[2:]
SENSITIVITIES = (0, 0.25, 0.5, 0.75, 1)


def row(*cells):
    print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|")


def table(title, *columns):
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def print_groups(title, tally):
    table(title, "set", "asked", "found", "wrong")
    for group, asked in tally.asked.items():
        if group in ("webcam", "close-up, synthetic"):
            for name, labels in (("left and right", SIDEWAYS), ("up and down", UPRIGHT)):
                count = sum(asked[label] for label in labels)
                opposite = tally.share(tally.reversed, group, labels)
                row(f"{group}: {name}", count, tally.recall(group, labels), opposite)
        elif group.startswith("shrec2"):
            row(group, asked.total(), tally.recall(group), tally.false_share(group))
        else:
            row(group, asked.total(), tally.recall(group), tally.share(tally.spoilt, group))
    for group in (group for group in TALK if tally.hours[group]):
        minutes, false = 60 * tally.hours[group], dict(tally.false[group].most_common())
        print(f"{group}: {tally.hourly(group):.1f} an hour over {minutes:.0f} minutes {false}")


def print_labels(title, tally):
    groups = [group for group in tally.asked if not group.startswith("close-up")]
    table(title, "label", *groups)
    for label in GESTURES:
        shares = (
            f"{tally.recall(g, [label]):.2f}" if tally.asked[g][label] else "" for g in groups
        )
        row(f"`{label}`", *shares)


def print_sensitivities(folds):
    table("Sensitivity", "sensitivity", "found", "wrong", "triggers an hour")
    for sensitivity in SENSITIVITIES:
        tally = Tally([r for model, trials in folds for r in run(model, trials, sensitivity)])
        found = np.mean([tally.recall(group) for group in MAIN_SETS])
        wrong = np.mean([tally.share(tally.spoilt, group) for group in MAIN_SETS])
        row(str(sensitivity), found, wrong, round(tally.hourly(TALK[0])))


def crossed(name, models, trials):
    """Score each third with the thresholds that the other two choose.

    Returns the sweeps, and the thresholds that all three choose.
    """
    sweeps = {third: sweep(models[third], trials[third]) for third in THIRDS}
    own = {t: choose([s for o, s in sweeps.items() if o != t], PRICES[name]) for t in THIRDS}
    results = {third: at(sweeps[third], own[third]) for third in THIRDS}
    everyone = Tally([result for third in THIRDS for result in results[third]])
    print_groups(f"{name}, people left out", everyone)
    print_labels(f"{name}, found by label", everyone)
    chosen = choose(sweeps.values(), PRICES[name])
    together = Tally([result for swept in sweeps.values() for result in at(swept, chosen)])
    print_groups(f"{name}, with the thresholds that all three choose", together)
    for third in THIRDS:
        print_groups(f"{name}, the {third} third alone", Tally(results[third]))
    print_sensitivities([(with_thresholds(models[t], own[t]), trials[t]) for t in THIRDS])
    return list(sweeps.values()), chosen


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore", handcue.InputWarning)
    data = args.data

    models = {s: load_model(trained(data, args.folder, s)) for s in (*THIRDS, "sets")}
    trials = {s: list(trials_of(data, lacking(data, s))) for s in models}
    sweeps, for_default = crossed("default", models, trials)

    blind = choose(sweeps, PRICES["default"], ignoring=WHOLE_SETS)
    strange = Tally(run(with_thresholds(models["sets"], blind), trials["sets"]))
    print_groups("default, whole sets left out", strange)
    print_labels("default, whole sets left out: found by label", strange)

    # The bundled `open` needs no stand-in, since there are whole sets that it may not learn from.
    trials = {t: list(trials_of(data, lacking(data, t) & lacking(data, "open"))) for t in THIRDS}
    _, for_open = crossed("open", dict.fromkeys(THIRDS, load_model("open")), trials)

    if args.write:
        write_thresholds("default", for_default)
        write_thresholds("open", for_open)


if __name__ == "__main__":
    main()
