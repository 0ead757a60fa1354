"""Reading an instruction in English, without a language model."""
