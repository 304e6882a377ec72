"""An ensemble of experts, what it does with a batch, and the `Orderer` that users hold."""
