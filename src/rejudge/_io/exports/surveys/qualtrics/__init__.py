"""Qualtrics: a row of column names, a row of their wording, and in most files one of import ids."""

from rejudge._io.exports.surveys.qualtrics.answers import read
from rejudge._io.exports.surveys.qualtrics.columns import recognises

__all__ = ["read", "recognises"]
