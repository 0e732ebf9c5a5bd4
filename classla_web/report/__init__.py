"""What a corpus builder reads before publishing."""
