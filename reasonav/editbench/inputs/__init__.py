"""What a bench is built from: the corpus, its files and the recipe."""
