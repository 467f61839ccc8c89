"""One module for each format. Each gives a `Table`: cells, with no idea yet of what they mean."""
