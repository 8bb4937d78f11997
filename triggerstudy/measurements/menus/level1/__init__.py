"""CMS level-1 menus, translated from their XML into expressions and checked against stored decisions.

- Reading: `xml_elements` and `menu_xml` read the file, and `grammar` each seed's expression.
- Translating: `translation` writes a seed, with `storage` for the objects, `selections` for the cuts on one of them and
  `correlations` for those on several. `hardware` has the trigger's constants.
- Using: `imported` does that for a whole menu, `writing` makes a menu file of it, `checks` refuses what would count
  too few, and `agreement` compares with the stored decisions.
- NanoAOD's own cuts: `low_thresholds` asks `dropped`, with its `bounds`, whether objects below them could matter.
"""
