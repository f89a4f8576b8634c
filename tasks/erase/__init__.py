"""Erases records, by person or by age, with every copy of their text that is stored."""
