"""The paper's theorems, in repaired form."""
