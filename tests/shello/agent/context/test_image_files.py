import pytest

from shello.agent.context.image_files import read_image
from shello.errors import ShelloError

# The start of each kind of file, 8,001 by 17 pixels.
HEADERS = {
    "gif": "474946383761411f1100",
    "progressive jpeg": "ffd8ffe100040000ffffc200110800111f4103",
    "lossy webp": "5249464644000000574542505650382038000000b004009d012a411f1100",
    "lossless webp": "5249464620000000574542505650384c140000002f401f040007",
    "extended webp": "52494646a601000057454250565038580a00000008000000401f00100000",
}


@pytest.mark.parametrize("kind", HEADERS)
def test_the_size_of_each_format_is_read(kind, tmp_path):
    (path := tmp_path / "shot").write_bytes(bytes.fromhex(HEADERS[kind]))
    with pytest.raises(ShelloError, match="8,001 by 17 pixels"):
        read_image(str(path))
