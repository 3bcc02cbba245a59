"""What the owner can ask of a data folder, for the terminal and the console alike."""
