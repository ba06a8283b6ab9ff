"""Figures for an output folder of Copse."""
