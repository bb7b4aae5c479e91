"""Which answers the approval dialog offers."""

import pytest

from shello.agent.approval import Proposal
from shello.ui import Screen
from shello.ui.dialog import ApprovalDialog
from trust import Level, Verdict


class AlwaysIfOffered:
    def ask(self, show_question, choices, refusal):
        show_question()
        return "k" if "k" in choices else "d"


@pytest.mark.parametrize(
    ("level", "production", "choice"),
    [(Level.ASK, False, "always"), (Level.ASK, True, "deny"), (Level.CRITICAL, False, "deny")],
)
def test_nothing_critical_or_in_production_can_be_allowed_for_good(level, production, choice):
    verdict = Verdict(level, "it changes things", production=production, allow_pattern="touch *")
    dialog = ApprovalDialog(Screen(), AlwaysIfOffered())
    assert dialog(Proposal("touch a", "/srv", verdict)).choice == choice
