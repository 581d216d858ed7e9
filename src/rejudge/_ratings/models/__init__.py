"""The ways to reach one rating from several."""
