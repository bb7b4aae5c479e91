"""Says what outputs show: what changed or stands apart, which errors, and how two differ."""
