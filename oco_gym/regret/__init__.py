"""What the player is compared with, and how hard its sequence was."""
