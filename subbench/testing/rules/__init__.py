"""The contract of each kind of component, as rules that can be tried."""
