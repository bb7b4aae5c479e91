"""What `triage` and `changes` share: their options, and how a request is run and printed."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import replace

from shello.commands.declaration import complete_input
from shello.commands.inputs import is_cache_id
from shello.commands.invocation import Invocation
from shello.errors import UsageError
from shello.text import encodable, printable
from shello.triage.request import TriageRequest

if TYPE_CHECKING:
    from shello.agent.progress import Progress, TriageFinished
    from truncation.triage.evidence import EvidenceFile
    from trust import Masker

Handler = Callable[..., None]


def triage_options(*, with_baseline: bool) -> Callable[[Handler], Handler]:
    baseline = click.option(
        "--baseline",
        metavar="INPUT",
        shell_complete=complete_input,
        help="The same outputs from a healthy time.",
    )
    options = [
        click.argument("input", required=False, shell_complete=complete_input),
        click.option("--namespace", "-n", metavar="NAME", help="A Kubernetes namespace."),
        click.option("--all-namespaces", "-A", is_flag=True, help="The whole cluster."),
        click.option("--context", metavar="NAME", help="Kubernetes context."),
        click.option(
            "--hosts", "-H", multiple=True, metavar="A,B", help="ssh hosts. web{1..9} is a range."
        ),
        *([baseline] if with_baseline else []),
        click.option(
            "--format",
            "form",
            type=click.Choice(["text", "json"]),
            default="text",
            help="json prints the text and what it lists as one object.",
        ),
        click.option(
            "--budget", type=click.IntRange(min=1), metavar="N", help="At most N characters."
        ),
    ]

    def decorate(handler: Handler) -> Handler:
        for option in reversed(options):
            handler = option(handler)
        return handler

    return decorate


def carry_out(invocation: Invocation, form: str, budget: int | None, **given: Any) -> None:
    if empty := next((name for name, value in given.items() if value == ""), None):
        raise UsageError(f"The {empty} is empty.")  # as a script's unset variable would be
    request = TriageRequest(**{name: value for name, value in given.items() if value})
    request.check()
    files = {key: name for key in ("input", "baseline") if (name := given.get(key))}
    request = replace(request, **{k: invocation.fetched(name) or name for k, name in files.items()})
    if request.input and not invocation.is_interactive:
        _print(invocation, _read_alone(invocation, request, budget), form)
    elif (
        not invocation.is_interactive
        and request.baseline
        and is_cache_id(invocation, request.baseline)
    ):
        raise UsageError("This triage starts a conversation of its own, so name a baseline's path.")
    else:
        _run_in_conversation(invocation, request, budget, form)


def _run_in_conversation(
    invocation: Invocation, request: TriageRequest, budget: int | None, form: str
) -> None:
    from shello.agent.progress import TriageFinished
    from shello.agent.triage import run_triage

    workspace, ends = invocation.workspace, list[TriageFinished]()

    def progress() -> Generator[Progress, None, None]:
        with closing(run_triage(request, workspace, budget=budget)) as events:
            for event in events:
                if isinstance(event, TriageFinished):
                    ends.append(event)
                else:
                    yield event

    try:
        invocation.follow(progress())
    finally:  # Ctrl-C leaves a result too
        for end in ends:
            _print(invocation, end.data, form)
            _say_how_to_open(invocation, end)


def _say_how_to_open(invocation: Invocation, end: TriageFinished) -> None:
    finished = end.finished
    part = next(iter(finished.evidence.parts), None)
    cited = f"{part.cache_id}:{part.shown[0][0]}" if part else finished.cache_id
    if not invocation.is_interactive:
        conversation = invocation.workspace.conversation.id
        invocation.warn(f"all is cached: shello show {cited} --conversation {conversation}")
    elif finished.note:
        opens = f"/show {cited} opens a citation, and " if part else ""
        invocation.screen.note(f"\n{opens}/show {finished.cache_id} lists all that was read.\n")


def _read_alone(
    invocation: Invocation, request: TriageRequest, budget: int | None
) -> dict[str, Any]:
    """Analyses a subcommand's input, which needs no gate or log, and cites files by their paths."""
    from shello.outputs import open_masker
    from shello.triage.result import as_data, digest_of
    from truncation.triage.analysers import observe
    from truncation.triage.render import DEFAULT_BUDGET

    masker = open_masker(invocation.settings)
    skipped, skipped_in_baseline = list[str](), list[str]()
    files = _evidence(invocation, request.input, masker, skipped)
    healthy = request.baseline and _evidence(
        invocation, request.baseline, masker, skipped_in_baseline
    )
    seen = observe(files, healthy or None)
    skipped += (f"in the baseline, {one}" for one in skipped_in_baseline)
    seen.not_looked_at = list(map(masker.mask, skipped + seen.not_looked_at))
    place = "stdin" if request.input == "-" else request.input
    digest = digest_of(seen, request, place, budget or DEFAULT_BUDGET)
    with invocation.keep_result(request.line(), (), "") as sink:
        sink.write(digest.text.encode(errors="replace"))
    return as_data(digest)


def _evidence(
    invocation: Invocation, name: str, masker: Masker, skipped: list[str]
) -> Iterator[EvidenceFile]:
    from shello.triage.inputs import bundle_evidence, outputs_evidence
    from truncation.triage.bundle import Bundle

    if is_cache_id(invocation, name):
        from shello.conversation import Store

        store, conversation = Store(), invocation.conversation()
        record = list(store.events(conversation)) if store.path.exists() else []
        open_output = partial(invocation.cache.open, conversation)
        return outputs_evidence(open_output(name).id, open_output, record, masker, skipped)
    bundle = Bundle(invocation.input_path(name))
    skipped += bundle.skipped
    return bundle_evidence(bundle, masker)


def _print(invocation: Invocation, data: dict[str, Any], form: str) -> None:
    if form == "json":
        invocation.write([json.dumps(data).encode() + b"\n"])
    elif invocation.is_interactive or sys.stdout.isatty():
        from shello.ui.triage import draw_triage

        draw_triage(invocation.screen, encodable(data["text"]))
    else:
        invocation.write([printable(data["text"]).encode(errors="replace")])
