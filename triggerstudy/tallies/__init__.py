"""What a chunk of events adds up to: raw sums that merge."""
