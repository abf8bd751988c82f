"""Pieces that the DataShop Reader and Step Log share."""
