"""`sxcs fit`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ..primitives.errors import InputError
from .arguments import PrimitivesFile, TableFile
from .command import note
from .output import check_writable
from .reading.layout import Layout

_COLUMNS, _RULES, _LEARNING, _CHECKS = "Columns", "Rules", "Learning", "Held-out rows"


class Task(StrEnum):
    CLASSIFY = "classify"
    REGRESS = "regress"


def _flag(panel: str, metavar: str | None, help: str, **options: Any) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel=panel, **options)


def fit(
    table: TableFile,
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")],
    layout: Layout,
    out: Annotated[Path | None, typer.Option(metavar="MODEL", help="Save the model here.")] = None,
    rules_only: Annotated[
        bool, typer.Option("--rules-only", help="Save only what is needed to predict.")
    ] = False,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Same seed, same rules.")] = 0,
    primitives: PrimitivesFile = None,
    categorical: Annotated[
        list[str] | None, _flag(_COLUMNS, "A,B", "Read these, or all, as categories.")
    ] = None,
    ignore: Annotated[list[str] | None, _flag(_COLUMNS, "A,B", "Leave these out.")] = None,
    task: Annotated[
        Task | None, _flag(_COLUMNS, None, "Whether a numeric target is a class or a quantity.")
    ] = None,
    test: Annotated[Path | None, _flag(_CHECKS, "FILE", "Score the rules on this table.")] = None,
    cv: Annotated[int | None, _flag(_CHECKS, "K", "Cross-validate in K folds.", min=2)] = None,
    conditions: Annotated[
        str | None, _flag(_RULES, "KIND", "tree (the default), messy, ternary or interval.")
    ] = None,
    max_rules: Annotated[int | None, _flag(_RULES, "N", "At most N rules.")] = None,
    max_clauses: Annotated[int | None, _flag(_RULES, "N", "At most N clauses a rule.")] = None,
    max_depth: Annotated[int | None, _flag(_RULES, "N", "At most N levels in a tree.")] = None,
    min_rows: Annotated[int | None, _flag(_RULES, "N", "A rule decides at least N rows.")] = None,
    max_weights: Annotated[
        int | None, _flag(_RULES, "N", "At most N columns in a test with fitted weights.")
    ] = None,
    parsimony: Annotated[
        float | None, _flag(_RULES, "X", "Above 1 for fewer rules, below 1 for more.")
    ] = None,
    front: Annotated[
        bool,
        typer.Option("--front", help="List the best model at each size.", rich_help_panel=_RULES),
    ] = False,
    pick: Annotated[
        int | None, _flag(_RULES, "ROW", "Print and save this row of the front.", min=1)
    ] = None,
    start_from: Annotated[
        Path | None, _flag(_RULES, "RULES", "Start from a model's rules, or a text file's.")
    ] = None,
    preset: Annotated[str | None, _flag(_LEARNING, "NAME", "classic is XCS as published.")] = None,
    class_weight: Annotated[
        str | None, _flag(_LEARNING, "WEIGHTS", "balanced, or such as bad=5,good=1.")
    ] = None,
    trials: Annotated[int | None, _flag(_LEARNING, "N", "Stop after N trials.")] = None,
    time_limit: Annotated[
        float | None, _flag(_LEARNING, "SECONDS", "Stop each fit after this long.")
    ] = None,
    islands: Annotated[
        int | None, _flag(_LEARNING, "N", "Merge N populations that learned apart.")
    ] = None,
    jobs: Annotated[
        int | None, _flag(_LEARNING, "N", "Processes for islands and folds; -1 is one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, _flag(_LEARNING, "ADDRESS", "Run islands and folds on this Dask cluster.")
    ] = None,
) -> None:
    """Learn rules from a table and print them."""
    check_writable(out, table, test, primitives)
    if rules_only and out is None:
        raise InputError("--rules-only says what to save, so it needs --out")
    if jobs == 0:
        raise InputError("--jobs cannot be 0: give a number of processes, or -1 for one a core")

    from . import learning
    from .domain import read_primitives
    from .front import HeldOut, all_of, counterpart, describe_front, picked
    from .models import describe_score, scoring_rows
    from .reading.tables import Table

    rows = Table(table, layout)
    target = rows.find(target)
    rows.keep_labelled(target)
    y, regress = rows.target(target, None if task is None else task is Task.REGRESS)
    if regress and task is None:
        note(f"{target!r} is read as a quantity; --task classify reads it as classes")
    named = [name for name in rows.find_all(categorical) if name != target]
    X = rows.features({target, *rows.find_all(ignore)}, named)
    named = [name for name in named if name in X]
    declared = "all" if categorical == ["all"] and "all" not in X else named
    domain = read_primitives(primitives)
    variables = learning.variables_of(X, declared, domain)
    folds = learning.folds(y, cv, seed, regress) if cv else []
    held_out = None if test is None else Table(test, layout)
    if held_out:  # A fault in it should not wait until after learning.
        learning.check_test(held_out, variables, y, regress)

    model = learning.estimator(
        regress,
        primitives=domain if primitives else None,
        categorical=declared or None,
        conditions=conditions,
        preset=preset,
        max_rules=max_rules,
        max_clauses=max_clauses,
        max_depth=max_depth,
        min_rows=min_rows,
        max_weights=max_weights,
        parsimony=parsimony,
        class_weight=learning.class_weights(class_weight, y, regress),
        trials=trials,
        time_limit=time_limit,
        initial_rules=learning.initial_rules(start_from, domain),
        islands=islands,
        n_jobs=jobs,
        random_state=seed,
    )
    with learning.workers(scheduler):
        learning.train(model, X, y, "learning")
        rules = model.rules_ = picked(model.front_, pick) if pick else model.rules_
        unseen: dict[str, list[HeldOut]] = {}
        try:
            if out:
                (rules if rules_only else model).save(out)
        finally:
            print(rules, flush=True)
        print(f"# Stopped by: {model.stopped_by_}")
        print(describe_score(rules, X, y, "Training", "training rows"), flush=True)
        if held_out:
            X_test, y_test = scoring_rows(held_out, rules, target)
            where = f"rows of {held_out.path.name}"
            print(describe_score(rules, X_test, y_test, "Held-out", where), flush=True)
            if front:  # Its other rows may use other columns.
                rows_for = scoring_rows(held_out, all_of(model.front_), target)
                unseen["held-out"] = [(model.front_, *rows_for)]
        if folds and model.stopped_by_ != "interrupt":
            results = learning.cross_validate(model, X, y, folds, scheduler is not None)
            found = [counterpart(rules, r.front) if pick else r.rules for r in results]
            print(learning.describe_folds(found, X, y, folds))
            unseen["cross-validated"] = [
                (result.front, X.iloc[rest], y.iloc[rest])
                for result, (_, rest) in zip(results, folds, strict=True)
            ]
        if front:
            print(describe_front(model.front_, rules, X, y, unseen))
