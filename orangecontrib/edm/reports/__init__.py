"""What people read: figures, pages, workbooks and their wording. No Orange, and no Qt."""
