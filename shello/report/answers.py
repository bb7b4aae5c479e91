"""Pairs each question of a conversation with its answer and the lines that it cites."""

from collections.abc import Iterable

from msgspec import Struct

from shello.conversation.events import Asked, Citation, Cited, Event, Replied, Told, TurnEnded


class AnsweredQuestion(Struct):
    """One turn: what opened it, its last answer if it had one, and how it ended."""

    opening: Asked | Told
    answer: Replied | None = None
    citations: tuple[Citation, ...] = ()
    end: TurnEnded | None = None
    is_under_way: bool = False

    @property
    def is_answered(self) -> bool:
        return bool(self.end and self.end.ending == "answered")


def questions_in(events: Iterable[Event], open_since: float | None) -> list[AnsweredQuestion]:
    """Returns the turns of the main dialogue and of its branches, in order."""
    questions: list[AnsweredQuestion] = []
    under_way: dict[str, AnsweredQuestion] = {}
    for event in events:
        question = under_way.get(event.branch)
        match event:
            case Asked(mid_turn=True):
                pass
            case Told(job=job) if job:
                pass
            case Told() if question and (question.answer or isinstance(question.opening, Asked)):
                pass  # a nudge within the turn
            case Asked() | Told():
                under_way[event.branch] = AnsweredQuestion(event)
                questions.append(under_way[event.branch])
            case Replied(message=message) if question and not message.calls:
                question.answer, question.citations = event, ()
            case Cited() if question:
                question.citations = event.citations
            case TurnEnded() if question:
                question.end = event
                del under_way[event.branch]
    for question in under_way.values():
        question.is_under_way = open_since is not None and question.opening.at >= open_since
    return [one for one in questions if isinstance(one.opening, Asked) or one.answer or one.end]
