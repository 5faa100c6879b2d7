"""The interoperability matrix: whether one implementation's queries find another's references."""
