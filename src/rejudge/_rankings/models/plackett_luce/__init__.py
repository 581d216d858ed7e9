"""The Plackett-Luce model, which is Bradley-Terry on pairs."""

from rejudge._rankings.models.plackett_luce.model import fit_plackett_luce

__all__ = ["fit_plackett_luce"]
