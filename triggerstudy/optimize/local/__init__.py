"""The search for grids that are too large to try every point.

Moving one threshold at a time under a hard budget stalls, since none can loosen until another tightens. So the search
first puts a price on each constraint and adjusts the prices until the constraints just hold (pricing.py). Then it
trades thresholds against each other in pairs and blocks (polishing.py), and starts again from jolted points.
"""
