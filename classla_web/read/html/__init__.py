"""A page's markup -> its blocks of text -> the running text among them, with its title and date."""
