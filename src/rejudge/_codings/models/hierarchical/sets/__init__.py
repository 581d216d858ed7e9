"""Sets of codes: each code is true or false of each document."""
