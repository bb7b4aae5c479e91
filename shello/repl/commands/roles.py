"""/effort, /route, /review and /council: the commands that use several models."""

import click

from shello.agent.workflows.council import DEFAULT_ROUNDS, MAX_ROUNDS, council
from shello.agent.workflows.review import review
from shello.commands.declaration import TextArgument, declare
from shello.conversation.events import Asked, Routed
from shello.repl.session import Session

MAX_ROUNDS_DIGITS = 2  # "503 errors…" is a topic
EFFORTS = {
    "efficient": "the leader takes over only after repeated failures, or for a critical change",
    "balanced": "the leader takes over at the first real failure, or for any change",
    "max": "every turn starts on the leader",
}


@declare()
@click.argument(
    "name",
    type=click.Choice(list(EFFORTS), case_sensitive=False),
    required=False,
    metavar=f"[{'|'.join(EFFORTS)}]",
)
def effort_command(session: Session, name: str | None) -> None:
    models = session.workspace.models
    if name:
        models.effort = name
        session.screen.done(f"Effort {name}: {EFFORTS[name]}.")
    else:
        session.screen.menu(EFFORTS, models.effort)
    if not models.role("leader"):
        session.screen.note("This has no effect until there is a leader: see roles.leader.")


@declare()
def route_command(session: Session) -> None:
    session.refresh_settings()
    screen, models, log = session.screen, session.workspace.models, session.workspace.log
    first, leader = models.current(), models.role("leader")
    if leader and models.effort == "max":
        first, why = leader, "the leader"
    elif models.is_chosen:
        why = "your choice"
    else:
        why = "the implement role" if first == models.role("implement") else "the default model"
    screen.say(f"A turn starts on {first.model} ({first.provider}): {why}.")
    if leader:
        screen.say(f"Effort {models.effort}: {EFFORTS[models.effort]}.")
    moved, asked = log.last(Routed), next((e for e in log.of(Asked) if not e.mid_turn), None)
    if moved and asked and moved.at >= asked.at:
        screen.say(f"The last turn went to {moved.model} ({moved.provider}): {moved.why}.")
    vision = models.role("vision")
    if roles := models.roles() | ({"vision": vision} if vision else {}):
        rows = ((role, endpoint.model, endpoint.provider) for role, endpoint in roles.items())
        screen.table(("Role", "Model", "Provider"), rows)


@declare()
def review_command(session: Session) -> None:
    session.refresh_settings()
    session.follow(review(session.workspace))


@declare()
@click.argument("text", cls=TextArgument, metavar="[ROUNDS] TOPIC")
def council_command(session: Session, text: str) -> None:
    first, _, rest = text.partition(" ")
    is_count = first.isdecimal() and len(first) <= MAX_ROUNDS_DIGITS
    rounds, topic = (int(first), rest.strip()) if is_count else (DEFAULT_ROUNDS, text)
    if not topic or not 1 <= rounds <= MAX_ROUNDS:
        raise click.UsageError(f"Give a topic, and 1 to {MAX_ROUNDS} rounds.")
    session.refresh_settings()
    session.follow(council(session.workspace, topic, rounds))
