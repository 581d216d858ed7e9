"""What leaderboards share, whether their scores come from rankings or from ratings."""
