"""Feature rows become scores, incidents and reasons."""
