"""CMS level-1 menus, translated from their XML into expressions and checked against stored decisions."""
