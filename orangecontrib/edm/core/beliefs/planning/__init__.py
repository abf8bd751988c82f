"""What a student with given beliefs would choose."""
