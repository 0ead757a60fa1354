"""`reasonav run`: an editor is called for each sample, and its outputs become predictions."""
