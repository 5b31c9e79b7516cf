"""The objects that users hold. Each is a thin shell over the layers below, and can be closed."""
