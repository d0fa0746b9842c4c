"""What can be predicted. Each kind of answer has one file."""
