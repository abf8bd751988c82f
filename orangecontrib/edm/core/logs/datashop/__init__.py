"""DataShop's exports and KC model files."""
