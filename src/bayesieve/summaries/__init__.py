"""What a fit reports: tables of results, effects, interactions, and what the plots need."""
