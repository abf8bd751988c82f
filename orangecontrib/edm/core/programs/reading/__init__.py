"""Reading programs from folders, zips, spreadsheets and ProgSnap2 data sets."""
