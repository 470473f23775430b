"""Turns plans, progress and scores into what users see: tables, sentences, figures and a page."""
