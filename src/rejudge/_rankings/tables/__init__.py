"""The tables of `rejudge rank`. Only here does a level become an interval or a test."""
