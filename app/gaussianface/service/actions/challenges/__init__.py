"""Head-turn challenges. A key makes one and reads its outcome, and a device sends its frames."""
