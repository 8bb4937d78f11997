"""The sizes past which input is refused. Each lies far above real use; docs/inputs.md lists them."""

STUDY_BYTES = 500_000
STUDY_VALUES = 200_000  # after aliases are expanded
STUDY_NESTING = 20
EXPRESSION_NESTING = 100  # counted through defines
LOOPS = 12
BINS = 10_000
PARAMETER_VALUES = 10_000
GRID_EVALUATIONS = 5_000
COMBINATIONS_PER_EVENT = 4_000_000
WEIGHT = 1e140
MENUS = 50
MENU_PATHS = 2_000
LUMI_MASK_BYTES = 2_000_000
LIST_FILE_BYTES = 50_000_000
