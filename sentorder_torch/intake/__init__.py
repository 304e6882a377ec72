"""Taking in what a caller of `Orderer` holds: strings, columns and passages."""
