"""What every stage stands on: memory, text, tables and patterns."""
