"""Agent Skills, kept as procedures and written out for agents once they are confirmed."""
