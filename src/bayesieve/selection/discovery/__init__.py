"""Choose what each network sees, and let it ask for more."""
