"""What the models are built from. None of these is a model by itself."""
