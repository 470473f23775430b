"""The model `baseline`: a linear span ranker."""
