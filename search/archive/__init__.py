"""What is done with stored pages apart from searching them: import, export, differences, checks and backups."""
