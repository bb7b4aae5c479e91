import pytest

from shello.conversation.events import Asked, CommandFinished, CommandStarted, Evidence
from shello.edits.files import EditError, LocalFile
from shello.edits.read_check import check_read


@pytest.fixture
def config(tmp_path):
    (tmp_path / "app.yml").write_text("pool: 5\n")
    return tmp_path / "app.yml"


def printed(path, call_id):
    cwd, at = str(path.parent), path.stat().st_ctime + 1
    return [
        CommandStarted("cmd_001", f"cat {path.name}", cwd, "model", call_id, at=at),
        CommandFinished(Evidence("cmd_001", "1: pool: 5"), 0, cwd, 8, 1, call_id=call_id),
    ]


@pytest.mark.parametrize("call_id", ["", "verify", "step 1", "check 1"])
def test_output_counts_as_read_only_once_the_model_has_been_sent_it(config, call_id):
    record = printed(config, call_id)
    with pytest.raises(EditError, match="you have not read"):
        check_read(LocalFile(str(config)), "pool: 5", record)
    check_read(
        LocalFile(str(config)), "pool: 5", [*record, Asked("raise it", "/", attached=("cmd_001",))]
    )
