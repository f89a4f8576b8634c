"""After a switch: its approval, the configuration that carries it out, and its verification."""
