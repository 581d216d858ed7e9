"""The ranking paper's Thurstonian model, sampled by Markov chain Monte Carlo."""
