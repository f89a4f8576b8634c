"""The regression suite, which only grows, and the incidents that it must cover."""
