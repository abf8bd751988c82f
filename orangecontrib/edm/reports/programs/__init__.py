"""Pages, comments and sentences about students' programs."""
