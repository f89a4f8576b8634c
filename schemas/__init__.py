"""Every shape that Switchgate stores or reports, declared once."""
