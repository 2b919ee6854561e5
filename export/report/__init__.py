"""report.html: one run's figures and pictures, in a single file that loads nothing."""

import matplotlib

matplotlib.use("agg")
