"""Gets the control's and the candidates' answers to the sampled prompts."""
