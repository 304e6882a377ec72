"""Training a network with Lightning: its data, steps, optimiser and trainer."""
