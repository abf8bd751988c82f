"""Reading tables and tutor logs."""
