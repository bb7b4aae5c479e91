"""The frame of every page. A script keeps `#live` as the server would render it now."""

from html import escape

from shello.text import printable


def text(untrusted: str) -> str:
    return escape(printable(untrusted))


def framed(title: str, content: str, *, script: str, beside: str = "") -> str:
    """Returns a page. `content` and `beside` are HTML, and `script` names a file of static/."""
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{text(title)} · Shello</title>
<link rel="icon" href="static/icon.svg">
<link rel="stylesheet" href="static/page.css">
<link rel="stylesheet" href="static/web.css">
<script type="module" src="static/{script}"></script>
</head>
<body>
<nav><a href="./">All conversations</a><span id="connection" role="status"></span></nav>
<div id="live">{content}</div>
{beside}
</body>
</html>
"""
