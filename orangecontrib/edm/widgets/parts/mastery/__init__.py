"""The parts of the Mastery widget."""
