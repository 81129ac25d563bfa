"""Enclosures, proof rules, the checker and the search. Importing this loads none of them."""
