"""Tables of values, people, the choice of columns, and the aggregation of trials."""
