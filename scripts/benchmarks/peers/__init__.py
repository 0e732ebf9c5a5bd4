"""What we are compared with: the scripts that one would write without this project."""
