"""What looks wrong in the data. `check` reports it, and `fit` warns of it."""
