"""Kinds of layer. Each holds its own shapes, forward pass and pruning; none holds weights."""
