"""What the cells of a column mean: ids, numbers, times."""
