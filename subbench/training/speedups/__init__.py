"""Code that is only there for speed. The tests hold it to the results of the stock code."""
