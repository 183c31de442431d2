"""Forward selection from a basis of lines, curves and products."""
