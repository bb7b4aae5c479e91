"""Work of many steps: plans, goals and watches, in the foreground or after the terminal closes."""
