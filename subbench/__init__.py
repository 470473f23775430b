"""What does a question-answering model lose on kinds of example that it was not trained on?"""

__version__ = "0.1.0"
