"""Amortized inference: ETM, D-ETM and DSNTM as one network with exchangeable parts.

The parts are dataclasses of tensors, of which those that require a gradient are learned. Unlike torch's
modules they draw nothing from the global generator, and they are stored like any other fitted state.
"""
