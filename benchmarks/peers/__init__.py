"""The systems that Firkin is compared with, each set up as a capable user would."""
