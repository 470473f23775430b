"""What users see: plans, progress and tables."""
