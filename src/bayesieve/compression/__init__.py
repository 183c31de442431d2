"""What remains of a posterior once closed gates and spare bits are removed."""
