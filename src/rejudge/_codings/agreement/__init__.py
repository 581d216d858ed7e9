"""How far judges agree: with each other, beyond chance, and with themselves."""
