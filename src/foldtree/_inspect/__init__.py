"""What a tree says: its rules, its important features, and how it differs from another."""
