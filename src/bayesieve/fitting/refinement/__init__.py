"""From the ensemble that selected to the one that predicts."""
