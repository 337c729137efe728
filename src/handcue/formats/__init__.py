"""Reading and writing, grouped by what is stored. What the groups share is at this level."""
