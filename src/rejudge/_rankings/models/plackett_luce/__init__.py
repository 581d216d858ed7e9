"""The Plackett-Luce model, which is Bradley-Terry on pairs."""
