"""Other libraries' arrays and streams, as Regions and handles."""
