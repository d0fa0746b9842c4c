"""Getting samples from records, frames and files."""
