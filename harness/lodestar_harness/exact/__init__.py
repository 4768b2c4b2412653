"""The exact suite: outputs frozen from an oracle, and their replay."""
