def test_with_no_option_the_bytes_are_exact(shello):
    data = b"\x1b[31mred\r\n\xff\xfe end"
    shello.run("digest", stdin=data)
    assert shello.run("show", "cmd_001", stdin=b"").stdout == data


def test_lines_grep_and_jq(shello):
    shello.run("digest", stdin="".join(f'{{"n":{n}}}\n' for n in range(1, 100)))
    assert shello.run("show", "cmd_001", "--lines", "+1,-1").stdout == '{"n":1}\n{"n":99}\n'
    assert '49-{"n":49}\n50:{"n":50}\n' in shello.run("show", "cmd_001", "--grep", ":50").stdout
    assert shello.run("show", "cmd_001", "--lines", "4-5", "--jq", ".n").stdout == "4\n5\n"


def test_a_bad_range_shows_the_right_form(shello):
    shello.run("digest", stdin="one\n")
    result = shello.run("show", "cmd_001", "--lines", "top")
    assert result.returncode == 2
    assert "+N,-M" in result.stderr
