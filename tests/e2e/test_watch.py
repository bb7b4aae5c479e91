"""/watch on a real terminal: what wakes the model, and what does not."""

from tests.support.differences import text_of
from tests.support.service_logs import service_log
from tests.support.terminal import CTRL_C


def test_a_surge_of_failed_requests_wakes_the_model_and_the_usual_ones_do_not(
    shello, model, tmp_path
):
    lines = service_log("errors", "combined", count=800, onset=0.75)
    surge = next(n for n, line in enumerate(lines) if '" 502 ' in line)
    assert any('" 500 ' in line for line in lines[:surge])
    (log := tmp_path / "access.log").write_text(text_of(lines[:surge]))
    model.script("The pool is exhausted.")
    terminal = shello.repl()
    terminal.enter("/watch tail -n +1 -f access.log")
    terminal.wait_for("from before the watch")
    with log.open("a") as file:
        file.write(text_of(lines[surge:]))
    terminal.wait_for("The pool is exhausted.")
    terminal.send(CTRL_C)
    terminal.wait_for_prompt()
    (request,) = model.requests
    assert "502s are new" in request.last.text


def test_a_changed_value_is_shown_with_no_model(shello, tmp_path):
    (state := tmp_path / "state").write_text("phase: Running\n")
    terminal = shello.repl()
    terminal.enter("/watch --every 0.2 cat state")
    terminal.wait_for("phase: Running")
    (tmp_path / "next").write_text("phase: Pending\n")
    (tmp_path / "next").replace(state)
    terminal.wait_for("phase: Running → Pending")
    terminal.send(CTRL_C)
    terminal.wait_for_prompt()
