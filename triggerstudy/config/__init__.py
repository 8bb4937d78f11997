"""The study file: YAML text to a frozen, validated description."""
