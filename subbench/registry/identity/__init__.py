"""Works out a component's part of a cell's key."""
