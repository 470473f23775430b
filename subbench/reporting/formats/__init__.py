"""From tables and sentences to text in each output format."""
