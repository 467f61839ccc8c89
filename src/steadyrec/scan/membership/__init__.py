"""Who belongs to a campaign, and who is an honest fan that happens to vote the same way."""
