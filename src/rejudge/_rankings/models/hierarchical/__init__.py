"""The default ranking model: each judge has a stable bias, a fresh noise and a position bias."""
