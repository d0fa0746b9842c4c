"""The recommended learner, and honest scores for any learner."""
