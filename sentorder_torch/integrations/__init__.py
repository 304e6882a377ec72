"""Classes for other libraries. Each module is named after the one that it imports, so import only those you use."""
