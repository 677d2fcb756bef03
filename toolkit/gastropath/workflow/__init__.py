"""The jobs behind the commands: from files to a case's folder."""
