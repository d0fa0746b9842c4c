"""Looking at samples and at trees."""
