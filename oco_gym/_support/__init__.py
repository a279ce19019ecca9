"""Private helpers: checks of options, late imports, and the base of every part."""
