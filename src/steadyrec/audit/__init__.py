"""The audit: simulated attacks against any recommender, and the fewest fake accounts that they need."""
