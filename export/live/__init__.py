"""The `live` model: trained on rows that the sensor's own pipeline makes from labelled captures."""
